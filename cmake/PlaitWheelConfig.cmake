# The target Plait::runtime as the Python wheel has it: a shared library with the C API alone.

get_filename_component(plait_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET Plait::runtime)
  add_library(Plait::runtime SHARED IMPORTED)
  set_target_properties(Plait::runtime PROPERTIES
    IMPORTED_LOCATION "${plait_prefix}/lib/libplait_runtime.so"
    INTERFACE_INCLUDE_DIRECTORIES "${plait_prefix}/include")
endif()

foreach(plait_component IN LISTS Plait_FIND_COMPONENTS)
  if(TARGET Plait::${plait_component})
    set(Plait_${plait_component}_FOUND TRUE)
  elseif(Plait_FIND_REQUIRED_${plait_component})
    set(Plait_FOUND FALSE)
    set(Plait_NOT_FOUND_MESSAGE
        "The Python package has only Plait::runtime. For ${plait_component}, install Plait from source.")
  endif()
endforeach()
