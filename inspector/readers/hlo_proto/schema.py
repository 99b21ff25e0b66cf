"""The parts of XLA's `hlo.proto` and `xla_data.proto` that we read, in `protos`' notation."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any

from inspector.files.protos import message_classes
from inspector.sharding import op_sharding

ENUMS = {
    "Element": """
        PRIMITIVE_TYPE_INVALID PRED S8 S16 S32 S64 U8 U16 U32 U64 F16 F32 F64 TUPLE OPAQUE_TYPE C64
        BF16 TOKEN C128 F8E5M2 F8E4M3FN S4 U4 F8E4M3B11FNUZ F8E5M2FNUZ F8E4M3FNUZ S2 U2 F8E4M3
        F8E3M4 S1 U1 F4E2M1FN F8E8M0FNU BUFFER F6E3M2FN F6E2M3FN""",
    **op_sharding.ENUMS,
    "FftType": "FFT IFFT RFFT IRFFT",
    "Distribution": "RNG_INVALID RNG_UNIFORM RNG_NORMAL",
    "RngAlgorithm": "RNG_DEFAULT RNG_THREE_FRY RNG_PHILOX",
    "Transpose": "TRANSPOSE_INVALID NO_TRANSPOSE TRANSPOSE ADJOINT",
    "Precision": "DEFAULT HIGH HIGHEST PACKED_NIBBLE",
    "ApiVersion": """
        API_VERSION_UNSPECIFIED API_VERSION_ORIGINAL API_VERSION_STATUS_RETURNING
        API_VERSION_STATUS_RETURNING_UNIFIED API_VERSION_TYPED_FFI""",
}
"""Each one's values, from 0."""

_MODULE = """
    name=1:string entry_computation_name=2:string entry_computation_id=6
    schedule=7:Empty device_assignment=15:DeviceAssignment
    stack_frame_index=17:Frames frontend_attributes=19:Dictionary payloads=22:bytes*"""
_COMPUTATION = "name=1:string id=5 root_id=6 execution_thread=8:string"
_INSTRUCTION = """
    name=1:string id=35 operand_ids=36* called_computation_ids=38* parameter_number=9"""

_MESSAGES = {
    "Snapshot": "hlo=1:Wrapper",
    "Wrapper": "hlo_module=1:Module",
    "Module": f"{_MODULE} host_program_shape=4:Signature computations=3:Computation*",
    "Computation": f"{_COMPUTATION} instructions=2:Instruction*",
    # Left as bytes or as unknown fields, what many instructions share is printed only once.
    "ShallowModule": f"""{_MODULE}
        host_program_shape=4:ShallowSignature computations=3:ShallowComputation*""",
    "ShallowSignature": "parameters=1:bytes* result=2:bytes",
    "ShallowComputation": f"{_COMPUTATION} instructions=2:ShallowInstruction*",
    "ShallowInstruction": f"""{_INSTRUCTION}
        opcode=2:string shape=3:bytes metadata=7:bytes literal=8:bytes""",
    "Instruction": f"""{_INSTRUCTION}
        opcode=2:string shape=3:Shape metadata=7:Metadata literal=8:Literal fusion_kind=11:string
        tuple_index=13 dimensions=14* window=15:Window convolution_dimension_numbers=16:Convolution
        slice_dimensions=17:Slice* exponent_bits=18 mantissa_bits=19 dynamic_slice_sizes=20*
        padding_config=21:Padding outfeed_config=22:bytes distribution=23:Distribution
        epsilon=24:float feature_index=25 channel_id=26 infeed_config=27:bytes
        custom_call_target=28:string outfeed_shape=29:Shape dot_dimension_numbers=30:Dot
        fft_type=31:FftType fft_length=32* gather_dimension_numbers=33:Gather gather_slice_sizes=34*
        sharding=40:OpSharding backend_config=43:bytes all_reduce_id=45 is_host_transfer=47:bool
        scatter_dimension_numbers=48:Scatter replica_groups=49:Group* feature_group_count=50
        precision_config=51:PrecisionConfig source_target_pairs=52:Pair* constrain_layout=56:bool
        batch_group_count=58 triangular_solve_options=59:Solve is_stable=60:bool
        parameter_replication=61:Replication cholesky_options=62:Cholesky
        comparison_direction=63:string custom_call_has_side_effect=65:bool delta=66
        indices_are_sorted=67:bool frontend_attributes=68:Dictionary unique_indices=69:bool
        rng_algorithm=70:RngAlgorithm use_global_device_ids=71:bool comparison_type=72:string
        custom_call_api_version=77:ApiVersion async_execution_thread=79:string k=81 largest=85:bool
        collective_device_list=87:DeviceList is_composite=89:bool
        ragged_dot_dimension_numbers=90:RaggedDot iota_collective_device_list=92:IotaGroups
        mesh_axes_replica_group_list=93:MeshGroups is_reverse=94:bool num_carries=95
        backend_config_payload=99:Payload control_predecessor_ids=37*""",
    "Empty": "",
    "Payload": "value=1:bytes id=2",
    "DeviceAssignment": "replica_count=1 computation_count=2",
    "Dictionary": "map=1:Entry*",
    "Entry": "key=1:bytes value=2:bytes",
    "Signature": "parameters=1:Shape* result=2:Shape",
    "Shape": """element_type=2:Element dimensions=3* tuple_shapes=4:Shape* layout=5:Layout
        is_dynamic_dimension=6:bool*""",
    "Layout": "minor_to_major=1* tiles=6:Tile* element_size_in_bits=7 memory_space=8",
    "Tile": "dimensions=1*",
    "Metadata": """op_type=1:bytes op_name=2:bytes source_file=3:bytes source_line=4
        stack_frame_id=15""",
    "Frames": """file_names=1:bytes* function_names=2:bytes* file_locations=3:Location*
        stack_frames=4:Frame*""",
    "Location": "file_name_id=1 function_name_id=2 line=3 column=4",
    "Frame": "file_location_id=1 parent_frame_id=2",
    "Literal": """shape=1:Shape preds=2:bool* u8s=3:bytes s32s=4* s64s=5* u32s=6* u64s=7:uint64*
        f32s=8:float* f64s=9:double* f16s=11:bytes c64s=12:float* bf16s=13:bytes s8s=15:bytes
        u16s=16:bytes s16s=17:bytes c128s=18:double*""",
    "Window": "dimensions=1:WindowDimension*",
    "WindowDimension": """size=1 stride=2 padding_low=3 padding_high=4 window_dilation=5
        base_dilation=6 window_reversal=7:bool""",
    "Convolution": """kernel_input_feature_dimension=3 kernel_output_feature_dimension=4
        kernel_spatial_dimensions=6* input_batch_dimension=7 input_feature_dimension=8
        output_batch_dimension=9 output_feature_dimension=10 input_spatial_dimensions=11*
        output_spatial_dimensions=12*""",
    "Slice": "start=1 limit=2 stride=3",
    "Padding": "dimensions=1:PaddingDimension*",
    "PaddingDimension": "edge_padding_low=1 edge_padding_high=2 interior_padding=3",
    "Dot": """lhs_batch_dimensions=3* lhs_contracting_dimensions=1* rhs_batch_dimensions=4*
        rhs_contracting_dimensions=2*""",
    "RaggedDot": "dot_dimension_numbers=1:Dot lhs_ragged_dimensions=2* rhs_group_dimensions=3*",
    "Gather": """offset_dims=1* collapsed_slice_dims=2* start_index_map=3* operand_batching_dims=5*
        start_indices_batching_dims=6* index_vector_dim=4""",
    "Scatter": """update_window_dims=1* inserted_window_dims=2* scatter_dims_to_operand_dims=3*
        input_batching_dims=5* scatter_indices_batching_dims=6* index_vector_dim=4""",
    "PrecisionConfig": "operand_precision=1:Precision*",
    "Solve": "left_side=1:bool lower=2:bool unit_diagonal=3:bool transpose_a=4:Transpose",
    "Cholesky": "lower=1:bool",
    "Replication": "replicated_at_leaf_buffers=1:bool*",
    **op_sharding.MESSAGES,
    "Group": "replica_ids=1*",
    "Pair": "source=1 target=2",
    "DeviceList": "replica_groups=1:Group* iota_replica_group_list=2:IotaGroups",
    "IotaGroups": """num_replica_groups=1 num_devices_per_group=2 iota_reshape_dims=3*
        iota_transpose_perm=4*""",
    "MeshGroups": "mesh=1:Mesh axes=2:AxisRef*",
}


def enum_name(enum: str, number: int) -> str:
    names = ENUMS[enum].split()
    return names[number] if 0 <= number < len(names) else f"UNKNOWN_{abs(number)}"


@cache
def messages() -> Mapping[str, Any]:
    """Each message's class, by name."""
    return message_classes("xla", _MESSAGES, ENUMS)
