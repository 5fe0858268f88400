find_package(PkgConfig REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources} $<TARGET_OBJECTS:rankfs_core>)
target_include_directories(test_support PUBLIC .)
target_compile_options(test_support PUBLIC -Wall -Wextra -Wno-missing-field-initializers
                       -Wno-unused-parameter)
target_link_libraries(test_support PUBLIC rankfs_core PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  # The sweep of faults computes on one thread, so TSan would take minutes to learn nothing.
  if(NOT (name STREQUAL faults_test AND RANKFS_SANITIZE STREQUAL thread))
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 300)
  endif()
endforeach()

# This one fails each allocation and each read in turn.
target_sources(faults_test PRIVATE unit/faults.c)
foreach(function malloc calloc realloc strdup free pread64 pthread_create)
  target_link_options(faults_test PRIVATE LINKER:--wrap=${function})
endforeach()

# The fuzz target. Without libFuzzer, a test replays the inputs that once broke it.
set(fuzz_sources fuzz/files.c fuzz/reading.c fuzz/records.c fuzz/targets.c)
target_sources(fuzz_replay_test PRIVATE ${fuzz_sources})
if(RANKFS_FUZZ)
  add_executable(fuzz fuzz/main.c ${fuzz_sources})
  target_link_libraries(fuzz PRIVATE test_support)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer LINKER:--wrap=clock_gettime)
else()
  add_library(fuzz_main OBJECT fuzz/main.c) # so that it is compiled and linted all the same
  target_link_libraries(fuzz_main PRIVATE test_support)
endif()

add_executable(example ../contrib/example.c)
target_link_libraries(example PRIVATE rankfs_shared rankfs_warnings)

# Programs that the system tests and the benchmark run.
file(GLOB tools CONFIGURE_DEPENDS tools/*.c)
foreach(source IN LISTS tools)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
endforeach()

# test_*.py also run under the sanitizers. slow_*.py, which need heavy outside programs or large
# inputs, run only in the plain build.
file(GLOB system_tests CONFIGURE_DEPENDS system/test_*.py)
if(NOT RANKFS_SANITIZE)
  file(GLOB slow_tests CONFIGURE_DEPENDS system/slow_*.py)
endif()
foreach(script IN LISTS slow_tests system_tests) # the long ones first, so that no core idles
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest -v ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/system)
  set_tests_properties(${name} PROPERTIES LABELS system TIMEOUT 600
                       ENVIRONMENT "RANKFS_BUILD=${PROJECT_BINARY_DIR}")
endforeach()

# The tests of the front end once more, with another libfuse.
if(RANKFS_OTHER_FUSE)
  add_test(NAME other_fuse COMMAND Python3::Interpreter -B -m unittest -v test_mount test_caching
           test_handles test_writes test_write_rights test_daemon.MountPoints
           test_daemon.Signals.test_only_a_signal_that_asks_it_to_end_fails_a_waiting_stat
           test_daemon.Signals.test_sigterm_unmounts_even_while_indexing
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/system)
  set_tests_properties(other_fuse PROPERTIES LABELS system TIMEOUT 600 ENVIRONMENT
                       "RANKFS_BUILD=${PROJECT_BINARY_DIR};RANKFS_PROGRAM=rankfs-other-fuse")
endif()
