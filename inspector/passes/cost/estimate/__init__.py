"""The model of one device's memory and time. Each module takes what the one before it makes.

`shares` cuts values and ops down to one device's part. `program` lists the steps that the device
takes. `kernels` fuses those, as the file says or as a compiler would. `memory` follows the buffers
through the kernels, and `timing` prices the kernels on some hardware.
"""
