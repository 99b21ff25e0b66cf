module attributes {tf.versions = {bad_consumers = [], min_consumer = 0 : i32, producer = 2474 : i32}} {
  func.func @"__inference_<lambda>_81823"(%arg0: tensor<?x4x5xf32> {tf._user_specified_name = "x0"}, %arg1: tensor<?xi32> {tf._user_specified_name = "x1"}) -> tensor<?x5xf32> attributes {allow_soft_placement = false, tf.entry_function = {control_outputs = "", inputs = "x0,x1", outputs = "identity_RetVal"}} {
    %cst = "tf.Const"() <{value = dense<1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %cst_0 = "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %cst_1 = "tf.Const"() <{value = dense<0> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
    %cst_2 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
    %0 = "tf.Shape"(%arg0) {device = ""} : (tensor<?x4x5xf32>) -> tensor<3xi32>
    %1 = "tf.StridedSlice"(%0, %cst_1, %cst_2, %cst_2) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<3xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %2 = "tf.Range"(%cst_0, %1, %cst) {device = ""} : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<?xi32>
    %3 = "tf.Pack"(%2, %arg1) <{axis = 1 : i64}> {device = ""} : (tensor<?xi32>, tensor<?xi32>) -> tensor<?x2xi32>
    %4 = "tf.GatherNd"(%arg0, %3) <{bad_indices_policy = ""}> {device = ""} : (tensor<?x4x5xf32>, tensor<?x2xi32>) -> tensor<?x5xf32>
    %5 = "tf.Identity"(%4) {device = ""} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    return %5 : tensor<?x5xf32>
  }
}
