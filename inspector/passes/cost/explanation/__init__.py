"""Findings, tables and a chart, all made from one `DeviceEstimate`."""
