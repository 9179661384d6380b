# Functions that declare Plait's targets.

# plait_use_mlir(TARGET): lets TARGET include MLIR, through the shared precompiled header.
# That header is reused only under the same flags, so give TARGET no definitions of its own.
function(plait_use_mlir target)
  target_link_libraries(${target} PRIVATE plait_mlir)
  target_precompile_headers(${target} REUSE_FROM plait_precompiled)
  # Executables would otherwise be built with -fPIE, which the header's -fPIC does not match.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC)
endfunction()

# plait_mlir_library(NAME SOURCES... [LINKS libraries...] [DEPENDS targets...])
function(plait_mlir_library name)
  cmake_parse_arguments(ARG "" "" "LINKS;DEPENDS" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  plait_use_mlir(${name})
  target_link_libraries(${name} PUBLIC ${ARG_LINKS})
  if(ARG_DEPENDS)
    add_dependencies(${name} ${ARG_DEPENDS})
  endif()
endfunction()

# plait_tablegen(TARGET FILE.td OUTPUT "FLAGS" [OUTPUT "FLAGS"]...): runs mlir-tblgen for each pair.
function(plait_tablegen target source)
  set(outputs)
  while(ARGN)
    list(POP_FRONT ARGN name flags)
    separate_arguments(flags)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${name})
    list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
    add_custom_command(
      OUTPUT ${output}
      COMMAND ${PLAIT_MLIR_TBLGEN} ${flags} ${includes} -I${PROJECT_SOURCE_DIR} --write-if-changed
              ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output} -d ${output}.d
      DEPENDS ${source}
      DEPFILE ${output}.d
      COMMENT "Generating ${name}")
    list(APPEND outputs ${output})
  endwhile()
  add_custom_target(${target} DEPENDS ${outputs})
endfunction()

# plait_list_dependencies(OWN ABSEIL LIBRARIES...): sets OWN to the static libraries of Plait's that
# LIBRARIES are or need, and ABSEIL to Abseil's.
function(plait_list_dependencies own abseil)
  set(pending ${ARGN})
  set(seen)
  set(archives)
  while(pending)
    list(POP_FRONT pending name)
    string(REGEX MATCH "(plait_|absl::)[a-z_]+" name "${name}")
    if(NOT TARGET "${name}" OR name IN_LIST seen)
      continue()
    endif()
    list(APPEND seen ${name})
    get_target_property(type ${name} TYPE)
    if(name MATCHES "^absl::")
      continue()
    elseif(type STREQUAL STATIC_LIBRARY)
      list(APPEND archives ${name})
    endif()
    get_target_property(more ${name} INTERFACE_LINK_LIBRARIES)
    if(more)
      list(APPEND pending ${more})
    endif()
  endwhile()
  list(FILTER seen INCLUDE REGEX "^absl::")
  set(${own} ${archives} PARENT_SCOPE)
  set(${abseil} ${seen} PARENT_SCOPE)
endfunction()

# plait_link_statically(TARGET LIBRARIES...): links LIBRARIES and those of Plait's that they need,
# with the archives of MLIR and LLVM in place of their shared libraries. Abseil stays shared, since
# Debian's archives of it are not position-independent.
function(plait_link_statically target)
  plait_list_dependencies(archives abseil ${ARGN})
  add_dependencies(${target} ${archives})
  list(TRANSFORM archives REPLACE ".+" "$<TARGET_FILE:\\0>")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${archives})
  target_link_libraries(${target} PRIVATE -Wl,--whole-archive ${archives} -Wl,--no-whole-archive
                        plait_static_mlir ${abseil} plait_gomp Threads::Threads ${CMAKE_DL_LIBS})
  # The disk cache tells builds apart by the id. The threads run until the process ends, so the
  # library is never unloaded.
  target_link_options(${target} PRIVATE LINKER:--build-id,--gc-sections,--as-needed,-z,nodelete,-z,defs
                      $<$<CONFIG:Release>:LINKER:--strip-all>)
endfunction()

# plait_export_only(TARGET SCRIPT): hides every symbol that the linker's version script does not list.
function(plait_export_only target script)
  cmake_path(ABSOLUTE_PATH script)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

# plait_link_compiler(TARGET LIBRARIES...): links LIBRARIES, which hold MLIR. With PLAIT_STATIC_LLVM,
# their code is all in plait_shared, and TARGET takes only their headers.
function(plait_link_compiler target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  if(PLAIT_STATIC_LLVM)
    target_link_libraries(${target} PRIVATE plait_shared)
  else()
    target_link_libraries(${target} PRIVATE ${ARGN})
  endif()
endfunction()
