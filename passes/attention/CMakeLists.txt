plait_pass_library(plait_attention
  arrange_attention.cc
  score_body.cc
  score_space.cc
  weights.cc
  LINKS plait_plan_dialect plait_simplify)
