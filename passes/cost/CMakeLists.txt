plait_pass_library(plait_cost cost_model.cc mesh_model.cc op_costs.cc LINKS plait_plan_dialect)
