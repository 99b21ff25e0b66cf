"""Makes protobuf classes at run time, so that no generated code ties us to one protobuf release.

A field is `name=number`, then `:Type` unless it is an int64, then `*` if it repeats. Fields that a
schema leaves out pass through. An enum lists its values from 0, and `Message.Enum` is nested.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_FIELD = re.compile(r"(\w+)=(\d+)(?::([\w.]+))?(\*?)")
_Field = descriptor_pb2.FieldDescriptorProto


def message_classes(
    package: str, messages: Mapping[str, str], enums: Mapping[str, str]
) -> dict[str, Any]:
    """Each message's class, by name. Protobuf's errors name the `package`."""
    file = descriptor_pb2.FileDescriptorProto(
        name=f"{package}.proto", package=package, syntax="proto3"
    )
    described = {name: file.message_type.add(name=name) for name in messages}
    types = {name: (_Field.TYPE_MESSAGE, f".{package}.{name}") for name in messages}
    for name, values in enums.items():
        # An enum's values share the scope around it, so one without an owner gets a message.
        owner, _, own = name.partition(".")
        scope = described[owner] if own else file.message_type.add(name=owner)
        enum = scope.enum_type.add(name=own or "Value")
        for number, value in enumerate(values.split()):
            enum.value.add(name=value, number=number)
        types[name] = _Field.TYPE_ENUM, f".{package}.{owner}.{enum.name}"
    for name, fields in messages.items():
        for field_name, number_text, type_, star in _FIELD.findall(fields):
            label = _Field.LABEL_REPEATED if star else _Field.LABEL_OPTIONAL
            field = described[name].field.add(name=field_name, number=int(number_text), label=label)
            if type_ in types:
                field.type, field.type_name = types[type_]
            else:
                field.type = _Field.Type.Value(f"TYPE_{(type_ or 'int64').upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    find = pool.FindMessageTypeByName
    return {name: message_factory.GetMessageClass(find(f"{package}.{name}")) for name in messages}
