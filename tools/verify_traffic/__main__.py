from tools.checking import command

command(__package__)()
