option(RANKFS_OTF2 "Read OTF2 archives, if libotf2 is there" ON)
if(RANKFS_OTF2)
  pkg_check_modules(OTF2 IMPORTED_TARGET GLOBAL otf2>=3.0)
endif()
if(RANKFS_OTF2 AND OTF2_FOUND)
  file(GLOB child_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/child/*.c)
  embed_program(otf2_child ${child_sources})
  target_link_libraries(otf2_child PRIVATE PkgConfig::OTF2)

  # Whatever holds that program lists its library, so that ldd and packaging tools see the need.
  target_link_libraries(rankfs_core PUBLIC
                        -Wl,--push-state,--no-as-needed ${OTF2_LINK_LIBRARIES} -Wl,--pop-state)
  target_include_directories(rankfs_core SYSTEM INTERFACE ${OTF2_INCLUDE_DIRS})
  target_compile_definitions(rankfs_core PUBLIC RANKFS_HAVE_OTF2=1)
else()
  message(STATUS "Building without libotf2 3.0 or later: OTF2 archives will be found, but not read")
  target_compile_definitions(rankfs_core PUBLIC RANKFS_HAVE_OTF2=0)
endif()
