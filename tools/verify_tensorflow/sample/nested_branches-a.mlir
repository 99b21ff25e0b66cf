module attributes {tf.versions = {bad_consumers = [], min_consumer = 0 : i32, producer = 2474 : i32}} {
  func.func @"__inference_<lambda>_115161"(%arg0: tensor<?x4xf32> {tf._user_specified_name = "x0"}, %arg1: tensor<i1> {tf._user_specified_name = "x1"}, %arg2: tensor<i1> {tf._user_specified_name = "x2"}) -> tensor<?x4xf32> attributes {allow_soft_placement = false, tf.entry_function = {control_outputs = "", inputs = "x0,x1,x2", outputs = "identity_RetVal"}} {
    %0 = "tf.If"(%arg1, %arg2, %arg0) <{else_branch = @cond_false_1151370, is_stateless = true, then_branch = @cond_true_1151360}> {Tcond = i1, Tin = [i1, f32], Tout = [f32], _lower_using_switch_merge = true, _read_only_resource_inputs = [], device = ""} : (tensor<i1>, tensor<i1>, tensor<?x4xf32>) -> tensor<?x4xf32>
    %1 = "tf.Identity"(%0) {device = ""} : (tensor<?x4xf32>) -> tensor<?x4xf32>
    %2 = "tf.Identity"(%1) {device = ""} : (tensor<?x4xf32>) -> tensor<?x4xf32>
    return %2 : tensor<?x4xf32>
  }
  func.func private @cond_false_1151370(%arg0: tensor<i1>, %arg1: tensor<?x4xf32> {tf._user_specified_name = "x0"}) -> tensor<?x4xf32> attributes {tf._construction_context = "kEagerRuntime"} {
    %0 = "tf.Mul"(%arg1, %arg1) {device = ""} : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
    %1 = "tf.Identity"(%0) {device = ""} : (tensor<?x4xf32>) -> tensor<?x4xf32>
    return %1 : tensor<?x4xf32>
  }
  func.func private @cond_true_1151360(%arg0: tensor<i1> {tf._user_specified_name = "x2"}, %arg1: tensor<?x4xf32> {tf._user_specified_name = "x0"}) -> tensor<?x4xf32> attributes {tf._construction_context = "kEagerRuntime"} {
    %0 = "tf.If"(%arg0, %arg1) <{else_branch = @cond_cond_false_1151400, is_stateless = true, then_branch = @cond_cond_true_1151390}> {Tcond = i1, Tin = [f32], Tout = [f32], _lower_using_switch_merge = true, _read_only_resource_inputs = [], device = ""} : (tensor<i1>, tensor<?x4xf32>) -> tensor<?x4xf32>
    %1 = "tf.Identity"(%0) {device = ""} : (tensor<?x4xf32>) -> tensor<?x4xf32>
    %2 = "tf.Identity"(%1) {device = ""} : (tensor<?x4xf32>) -> tensor<?x4xf32>
    return %2 : tensor<?x4xf32>
  }
  func.func private @cond_cond_false_1151400(%arg0: tensor<?x4xf32> {tf._user_specified_name = "x0"}) -> tensor<?x4xf32> attributes {tf._construction_context = "kEagerRuntime"} {
    %0 = "tf.Neg"(%arg0) {device = ""} : (tensor<?x4xf32>) -> tensor<?x4xf32>
    %1 = "tf.Identity"(%0) {device = ""} : (tensor<?x4xf32>) -> tensor<?x4xf32>
    return %1 : tensor<?x4xf32>
  }
  func.func private @cond_cond_true_1151390(%arg0: tensor<?x4xf32> {tf._user_specified_name = "x0"}) -> tensor<?x4xf32> attributes {tf._construction_context = "kEagerRuntime"} {
    %0 = "tf.Identity"(%arg0) {device = ""} : (tensor<?x4xf32>) -> tensor<?x4xf32>
    return %0 : tensor<?x4xf32>
  }
}
