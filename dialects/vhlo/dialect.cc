#include "dialects/vhlo/dialect.h"

#include "dialects/stablehlo/bytecode.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Verifier.h"

namespace mlir::plait::vhlo {
namespace {

/// Ops, and the attributes that each of them has. A published version of an op never changes.
constexpr std::pair<StringRef, StringRef> kAttributes[] = {
    {"all_gather_v1 all_gather_v2",
     "all_gather_dim channel_id replica_groups use_global_device_ids"},
    {"all_reduce_v1 all_reduce_v2", "channel_id replica_groups use_global_device_ids"},
    {"all_to_all_v1 all_to_all_v2",
     "channel_id concat_dimension replica_groups split_count split_dimension"},
    {"batch_norm_grad_v1 batch_norm_inference_v1 batch_norm_training_v1", "epsilon feature_index"},
    {"broadcast_in_dim_v1", "broadcast_dimensions"},
    {"broadcast_v1", "broadcast_sizes"},
    {"call_v1", "callee"},
    {"cbrt_v2 cosine_v2 exponential_minus_one_v2 exponential_v2 log_plus_one_v2 log_v2 "
     "exp2_v1 log2_v1 logistic_v2 rsqrt_v2 sine_v2 sqrt_v2 tan_v2 tanh_v2",
     "result_accuracy"},
    {"cholesky_v1", "lower"},
    {"collective_broadcast_v1", "channel_id replica_groups"},
    {"collective_broadcast_v2", "channel_id has_dynamic_root replica_groups"},
    {"collective_permute_v1", "channel_id source_target_pairs"},
    {"compare_v1", "compare_type comparison_direction"},
    {"composite_v1 composite_v2", "composite_attributes decomposition name version"},
    {"concatenate_v1 get_dimension_size_v1 set_dimension_size_v1", "dimension"},
    {"constant_v1", "value"},
    {"convolution_v1 dynamic_conv_v1",
     "batch_group_count feature_group_count input_batch_dimension input_feature_dimension "
     "input_spatial_dimensions kernel_input_feature_dimension kernel_output_feature_dimension "
     "kernel_spatial_dimensions lhs_dilation output_batch_dimension output_feature_dimension "
     "output_spatial_dimensions padding precision_config rhs_dilation window_reversal "
     "window_strides"},
    {"cross-replica-sum_v1", "replica_groups"},
    {"custom_call_v1",
     "api_version backend_config call_target_name called_computations has_side_effect "
     "operand_layouts output_operand_aliases result_layouts"},
    {"custom_call_v2",
     "api_version backend_config call_target_name called_computations has_side_effect "
     "operand_layouts output_operand_aliases result_layouts result_tilings"},
    {"dot_general_v1", "lhs_batching_dimensions lhs_contracting_dimensions precision_config "
                       "rhs_batching_dimensions rhs_contracting_dimensions"},
    {"dot_general_v2",
     "accumulation_type allow_imprecise_accumulation lhs_batching_dimensions "
     "lhs_component_count lhs_contracting_dimensions lhs_precision_type "
     "num_primitive_operations precision_config rhs_batching_dimensions rhs_component_count "
     "rhs_contracting_dimensions rhs_precision_type"},
    {"dot_v1", "precision_config"},
    {"dynamic_broadcast_in_dim_v1",
     "broadcast_dimensions known_expanding_dimensions known_nonexpanding_dimensions"},
    {"dynamic_conv_v2",
     "batch_group_count feature_group_count input_batch_dimension input_feature_dimension "
     "input_spatial_dimensions kernel_input_feature_dimension kernel_output_feature_dimension "
     "kernel_spatial_dimensions lhs_dilation output_batch_dimension output_feature_dimension "
     "output_spatial_dimensions precision_config rhs_dilation window_reversal window_strides"},
    {"dynamic_gather_v1",
     "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims start_index_map"},
    {"dynamic_gather_v2", "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims "
                          "operand_batching_dims start_index_map start_indices_batching_dims"},
    {"dynamic_iota_v1 iota_v1", "iota_dimension"},
    {"dynamic_slice_v1", "slice_sizes"},
    {"einsum_v1 unary_einsum_v1", "einsum_config"},
    {"fft_v1", "fft_length fft_type"},
    {"func_v1", "arg_attrs function_type res_attrs sym_name sym_visibility"},
    {"gather_v1",
     "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims slice_sizes "
     "start_index_map"},
    {"gather_v2", "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims "
                  "operand_batching_dims slice_sizes start_index_map start_indices_batching_dims"},
    {"get_tuple_element_v1", "index"},
    {"infeed_v1", "infeed_config layout"},
    {"map_v1 reduce_v1 reverse_v1", "dimensions"},
    {"outfeed_v1", "outfeed_config"},
    {"pad_v1", "edge_padding_high edge_padding_low interior_padding"},
    {"recv_v1 send_v1", "channel_id channel_type is_host_transfer"},
    {"recv_v2 send_v2", "channel_id channel_type is_host_transfer source_target_pairs"},
    {"reduce_precision_v1", "exponent_bits mantissa_bits"},
    {"reduce_scatter_v1", "channel_id replica_groups scatter_dimension use_global_device_ids"},
    {"reduce_window_v1",
     "base_dilations padding window_dilations window_dimensions window_strides"},
    {"rng_bit_generator_v1", "rng_algorithm"},
    {"rng_v1", "rng_distribution"},
    {"scatter_v1",
     "index_vector_dim indices_are_sorted inserted_window_dims scatter_dims_to_operand_dims "
     "unique_indices update_window_dims"},
    {"scatter_v2", "index_vector_dim indices_are_sorted input_batching_dims inserted_window_dims "
                   "scatter_dims_to_operand_dims scatter_indices_batching_dims unique_indices "
                   "update_window_dims"},
    {"select_and_scatter_v1", "padding window_dimensions window_strides"},
    {"slice_v1", "limit_indices start_indices strides"},
    {"sort_v1", "dimension is_stable"},
    {"torch_index_select_v1", "batch_dims dim"},
    {"transpose_v1", "permutation"},
    {"triangular_solve_v1", "left_side lower transpose_a unit_diagonal"},
};

const llvm::StringMap<StringRef> &getAttributesByOp() {
  static const auto table = [] {
    llvm::StringMap<StringRef> byOp;
    for (auto [ops, attributes] : kAttributes)
      for (StringRef op : llvm::split(ops, ' '))
        byOp[op] = attributes;
    return byOp;
  }();
  return table;
}

StringRef listAttributes(StringRef op) { return getAttributesByOp().lookup(op); }

struct Bytecode : BytecodeDialectInterface {
  explicit Bytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}
  Attribute readAttribute(DialectBytecodeReader &reader) const override {
    return vhlo::readAttribute(reader);
  }
  Type readType(DialectBytecodeReader &reader) const override { return vhlo::readType(reader); }
};

struct VhloDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(VhloDialect)
  static StringRef getDialectNamespace() { return "vhlo"; }
  explicit VhloDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, resolveTypeID()) {
    context->getOrLoadDialect("stablehlo");
    context->loadDialect<func::FuncDialect>();
    allowUnknownOperations();
    addInterfaces<Bytecode>();
    for (StringRef op : getAttributesByOp().keys())
      stablehlo::readPropertiesAsAttributes<listAttributes>({("vhlo." + op).str(), context});
  }
};

/// Replaces a vhlo op, moving its regions.
LogicalResult convertOp(Operation *op) {
  StringRef versioned = op->getName().stripDialect();
  auto [name, version] = versioned.rsplit("_v");
  if (version != "1" && !getAttributesByOp().contains(versioned))
    return emitError(op->getLoc()) << op->getName() << kTooNew;
  bool isFunc = name == "func" || name == "call" ||
                (name == "return" && op->getParentOp()->getName().stripDialect() == "func_v1");
  NamedAttrList attributes(op->getAttrDictionary());
  if (auto callee = op->getAttrOfType<StringAttr>("callee"))
    attributes.set("callee", FlatSymbolRefAttr::get(callee));
  // VHLO has no optional attributes, and writes these as empty instead.
  OpBuilder b(op);
  for (StringRef optional : {"arg_attrs", "res_attrs", "sym_visibility"})
    if (llvm::is_contained<std::initializer_list<Attribute>>(
            {b.getArrayAttr({}), b.getStringAttr("")}, attributes.get(optional)))
      attributes.erase(optional);
  OperationState state(op->getLoc(), ((isFunc ? "func." : "stablehlo.") + name).str(),
                       op->getOperands(), op->getResultTypes(), attributes);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  op->replaceAllUsesWith(b.create(state));
  op->erase();
  return success();
}

} // namespace

void registerDialect(DialectRegistry &registry) { registry.insert<VhloDialect>(); }

LogicalResult convertToStablehlo(ModuleOp module) {
  if (!module.getContext()->getLoadedDialect<VhloDialect>())
    return success();
  WalkResult walked = module.walk([](Operation *op) -> WalkResult {
    // Casts stand between vhlo's types and the builtin ones of sdy's ops, which are now the same.
    if (isa<UnrealizedConversionCastOp>(op) &&
        llvm::equal(op->getOperandTypes(), op->getResultTypes()) &&
        llvm::none_of(op->getOperands(), [&](Value x) { return x.getDefiningOp() == op; })) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
      return success();
    }
    return isa_and_present<VhloDialect>(op->getDialect()) ? convertOp(op) : success();
  });
  return walked.wasInterrupted() ? failure() : verify(module);
}

} // namespace mlir::plait::vhlo
