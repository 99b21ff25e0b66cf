module attributes {tf.versions = {bad_consumers = [], min_consumer = 0 : i32, producer = 2474 : i32}} {
  func.func @"__inference_<lambda>_122062"(%arg0: tensor<3x?x5xf32> {tf._user_specified_name = "x0"}) -> tensor<3x?x5xf32> attributes {allow_soft_placement = false, tf.entry_function = {control_outputs = "", inputs = "x0", outputs = "identity_RetVal"}} {
    %cst = "tf.Const"() <{value = dense<1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %cst_0 = "tf.Const"() <{value = dense<[-1, 5]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
    %cst_1 = "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %cst_2 = "tf.Const"() <{value = dense<3> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %0 = "tf.TensorListReserve"(%cst_0, %cst_2) {device = ""} : (tensor<2xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<?x5xf32>>>
    %1 = "tf.TensorListFromTensor"(%arg0, %cst_0) {device = ""} : (tensor<3x?x5xf32>, tensor<2xi32>) -> tensor<!tf_type.variant<tensor<?x5xf32>>>
    %2 = "tf.TensorListGetItem"(%1, %cst_1, %cst_0) {device = ""} : (tensor<!tf_type.variant<tensor<?x5xf32>>>, tensor<i32>, tensor<2xi32>) -> tensor<?x5xf32>
    %3 = "tf.TensorListSetItem"(%0, %cst_1, %2) <{resize_if_index_out_of_bounds = false}> {device = ""} : (tensor<!tf_type.variant<tensor<?x5xf32>>>, tensor<i32>, tensor<?x5xf32>) -> tensor<!tf_type.variant<tensor<?x5xf32>>>
    %4:6 = "tf.While"(%cst_1, %cst_2, %cst, %2, %3, %1) <{body = @scan_while_body_1220170, cond = @scan_while_cond_1220160, is_stateless = true, parallel_iterations = 10 : i64, shape_invariant}> {T = [i32, i32, i32, f32, !tf_type.variant, !tf_type.variant], _lower_using_switch_merge = true, _num_original_outputs = 6 : i64, _read_only_resource_inputs = [], device = "", output_shapes = [#tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<?x5>, #tf_type.shape<>, #tf_type.shape<>]} : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<?x5xf32>, tensor<!tf_type.variant<tensor<?x5xf32>>>, tensor<!tf_type.variant<tensor<?x5xf32>>>) -> (tensor<i32>, tensor<i32>, tensor<i32>, tensor<?x5xf32>, tensor<!tf_type.variant<tensor<?x5xf32>>>, tensor<!tf_type.variant<tensor<?x5xf32>>>)
    %5 = "tf.TensorListStack"(%4#4, %cst_0) <{num_elements = 3 : i64}> {device = ""} : (tensor<!tf_type.variant<tensor<?x5xf32>>>, tensor<2xi32>) -> tensor<3x?x5xf32>
    %6 = "tf.Identity"(%5) {device = ""} : (tensor<3x?x5xf32>) -> tensor<3x?x5xf32>
    return %6 : tensor<3x?x5xf32>
  }
  func.func private @scan_while_body_1220170(%arg0: tensor<i32> {tf._user_specified_name = "scan/while/loop_counter"}, %arg1: tensor<i32> {tf._user_specified_name = "scan/while/maximum_iterations"}, %arg2: tensor<i32>, %arg3: tensor<?x5xf32>, %arg4: tensor<!tf_type.variant<tensor<?x5xf32>>>, %arg5: tensor<!tf_type.variant<tensor<?x5xf32>>> {tf._user_specified_name = "scan/TensorArrayUnstack/TensorListFromTensor"}) -> (tensor<i32>, tensor<i32>, tensor<i32>, tensor<?x5xf32>, tensor<!tf_type.variant<tensor<?x5xf32>>>, tensor<!tf_type.variant<tensor<?x5xf32>>>) attributes {tf._construction_context = "kEagerRuntime"} {
    %cst = "tf.Const"() <{value = dense<[-1, 5]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
    %cst_0 = "tf.Const"() <{value = dense<1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %0 = "tf.AddV2"(%arg2, %cst_0) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %1 = "tf.Identity"(%0) {device = ""} : (tensor<i32>) -> tensor<i32>
    %2 = "tf.AddV2"(%arg0, %cst_0) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %3 = "tf.Identity"(%2) {device = ""} : (tensor<i32>) -> tensor<i32>
    %4 = "tf.Identity"(%arg1) {device = ""} : (tensor<i32>) -> tensor<i32>
    %5 = "tf.TensorListGetItem"(%arg5, %arg2, %cst) {device = ""} : (tensor<!tf_type.variant<tensor<?x5xf32>>>, tensor<i32>, tensor<2xi32>) -> tensor<?x5xf32>
    %6 = "tf.AddV2"(%arg3, %5) {device = ""} : (tensor<?x5xf32>, tensor<?x5xf32>) -> tensor<?x5xf32>
    %7 = "tf.Tanh"(%6) {device = ""} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %8 = "tf.Identity"(%7) {device = ""} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %9 = "tf.TensorListSetItem"(%arg4, %arg2, %7) <{resize_if_index_out_of_bounds = false}> {device = ""} : (tensor<!tf_type.variant<tensor<?x5xf32>>>, tensor<i32>, tensor<?x5xf32>) -> tensor<!tf_type.variant<tensor<?x5xf32>>>
    %10 = "tf.Identity"(%9) {device = ""} : (tensor<!tf_type.variant<tensor<?x5xf32>>>) -> tensor<!tf_type.variant<tensor<?x5xf32>>>
    return %3, %4, %1, %8, %10, %arg5 : tensor<i32>, tensor<i32>, tensor<i32>, tensor<?x5xf32>, tensor<!tf_type.variant<tensor<?x5xf32>>>, tensor<!tf_type.variant<tensor<?x5xf32>>>
  }
  func.func private @scan_while_cond_1220160(%arg0: tensor<i32> {tf._user_specified_name = "scan/while/loop_counter"}, %arg1: tensor<i32> {tf._user_specified_name = "scan/while/maximum_iterations"}, %arg2: tensor<i32>, %arg3: tensor<?x5xf32>, %arg4: tensor<!tf_type.variant<tensor<?x5xf32>>>, %arg5: tensor<!tf_type.variant<tensor<?x5xf32>>>) -> tensor<i1> attributes {tf._construction_context = "kEagerRuntime"} {
    %cst = "tf.Const"() <{value = dense<3> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %0 = "tf.Less"(%arg2, %cst) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %1 = "tf.Less"(%arg0, %arg1) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %2 = "tf.LogicalAnd"(%1, %0) {device = ""} : (tensor<i1>, tensor<i1>) -> tensor<i1>
    %3 = "tf.Identity"(%2) {device = ""} : (tensor<i1>) -> tensor<i1>
    return %3 : tensor<i1>
  }
}
