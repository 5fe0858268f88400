option(RANKFS_OTF2 "Read OTF2 archives, if libotf2 is there" ON)
if(RANKFS_OTF2)
  pkg_check_modules(OTF2 IMPORTED_TARGET GLOBAL otf2>=3.0)
endif()
if(RANKFS_OTF2 AND OTF2_FOUND)
  # The program that calls libotf2. It is started often, and made to crash, so it has no sanitizers.
  set(child ${CMAKE_CURRENT_LIST_DIR}/child)
  add_executable(otf2_child ${child}/main.c ${child}/library.c ${child}/answer.c
                            ${child}/on_definitions.c ${child}/on_events.c base/io.c)
  target_include_directories(otf2_child PRIVATE .)
  target_compile_options(otf2_child PRIVATE -fno-sanitize=all)
  target_link_options(otf2_child PRIVATE -fno-sanitize=all -s)
  target_link_libraries(otf2_child PRIVATE rankfs_warnings PkgConfig::OTF2)
  add_custom_command(OUTPUT otf2_child.c DEPENDS otf2_child ${child}/embed.cmake VERBATIM
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:otf2_child> -DNAME=otf2_child
            -P ${child}/embed.cmake)
  target_sources(rankfs_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/otf2_child.c)

  # Whatever holds that program lists its library, so that ldd and packaging tools see the need.
  target_link_libraries(rankfs_core PUBLIC
                        -Wl,--push-state,--no-as-needed ${OTF2_LINK_LIBRARIES} -Wl,--pop-state)
  target_include_directories(rankfs_core SYSTEM INTERFACE ${OTF2_INCLUDE_DIRS})
  target_compile_definitions(rankfs_core PUBLIC RANKFS_HAVE_OTF2=1)
else()
  message(STATUS "Building without libotf2 3.0 or later: OTF2 archives will be found, but not read")
  target_compile_definitions(rankfs_core PUBLIC RANKFS_HAVE_OTF2=0)
endif()
