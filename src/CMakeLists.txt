include(CheckSymbolExists)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET GLOBAL fuse3>=3.10)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash>=0.8)

add_library(rankfs_warnings INTERFACE)
target_compile_options(rankfs_warnings INTERFACE
  -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
  -Wcast-qual -Wwrite-strings -Wformat=2 -Wvla -Wundef -Wno-missing-field-initializers
  $<$<BOOL:${RANKFS_WERROR}>:-Werror>)

# The library: every layer below the front ends.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
     base/*.c run/*.c index/*.c model/*.c merge/*.c symbols/*.c formats/*.c analysis/*.c
     views/*.c layout/*.c tree/*.c api/*.c)
list(FILTER core_sources EXCLUDE REGEX "/(base|formats/[^/]+)/child/[^/]+$") # programs of their own
add_library(rankfs_core OBJECT ${core_sources})
set_target_properties(rankfs_core PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(rankfs_core PUBLIC . ../include)
target_compile_definitions(rankfs_core PRIVATE RANKFS_VERSION="${PROJECT_VERSION}")
target_link_libraries(rankfs_core PRIVATE rankfs_warnings PUBLIC Threads::Threads m)

set(CMAKE_REQUIRED_INCLUDES ${XXHASH_INCLUDE_DIRS})
set(CMAKE_REQUIRED_LIBRARIES ${XXHASH_LINK_LIBRARIES})
check_symbol_exists(XXH3_64bits_withSeed_dispatch xxh_x86dispatch.h HAVE_XXH_DISPATCH)
target_compile_definitions(rankfs_core PRIVATE RANKFS_HAVE_XXH_DISPATCH=$<BOOL:${HAVE_XXH_DISPATCH}>)
target_link_libraries(rankfs_core PUBLIC PkgConfig::XXHASH)

# A program that the library holds as bytes and runs with base/spawn.h. It has no sanitizers, since it
# may be started often, and made to crash.
function(embed_program name)
  set(embed ${CMAKE_CURRENT_SOURCE_DIR}/base/child/embed.cmake)
  add_executable(${name} ${ARGN} base/io.c)
  target_include_directories(${name} PRIVATE .)
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all -s)
  target_link_libraries(${name} PRIVATE rankfs_warnings)
  add_custom_command(OUTPUT ${name}.c DEPENDS ${name} ${embed} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${name}> -DNAME=${name} -P ${embed})
  target_sources(rankfs_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
endfunction()
embed_program(zone_changes base/child/zone_changes.c)

# Each format names the libraries that it needs in a file of its own.
file(GLOB library_lists CONFIGURE_DEPENDS */libraries.cmake formats/*/libraries.cmake)
foreach(list IN LISTS library_lists)
  include(${list})
endforeach()

add_library(rankfs_shared SHARED)
target_link_libraries(rankfs_shared PRIVATE rankfs_core)
target_include_directories(rankfs_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(rankfs_shared PROPERTIES OUTPUT_NAME rankfs EXPORT_NAME rankfs
                      VERSION ${PROJECT_VERSION} SOVERSION 0)

# The programs have the library built in, so that they run from wherever they are copied.
file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS cli/*.c fuse/*.c)
function(add_front_end name libfuse version)
  add_executable(${name} ${program_sources})
  if(version VERSION_GREATER_EQUAL 3.12)
    target_compile_definitions(${name} PRIVATE FUSE_USE_VERSION=312)
  else()
    target_compile_definitions(${name} PRIVATE FUSE_USE_VERSION=35)
  endif()
  target_link_libraries(${name} PRIVATE rankfs_core rankfs_warnings ${libfuse})
  # libfuse cancels its threads at the end. glibc would load this only then, and abort if no
  # descriptor is left for it.
  target_link_options(${name} PRIVATE LINKER:--push-state,--no-as-needed,-lgcc_s,--pop-state)
endfunction()
add_front_end(rankfs PkgConfig::FUSE ${FUSE_VERSION})

# For the tests: the same program once more, against the libfuse that is installed there.
set(RANKFS_OTHER_FUSE "" CACHE PATH "The prefix of a second libfuse, of 3.12 or later, to test with")
if(RANKFS_OTHER_FUSE)
  add_front_end(rankfs-other-fuse ${RANKFS_OTHER_FUSE}/lib/libfuse3.so 3.12)
  target_include_directories(rankfs-other-fuse SYSTEM PRIVATE ${RANKFS_OTHER_FUSE}/include/fuse3)
endif()

option(RANKFS_MPI "Build rankfs-mpi, if MPI is found" ON)
if(RANKFS_MPI)
  find_package(MPI COMPONENTS C)
endif()
if(RANKFS_MPI AND MPI_C_FOUND)
  file(GLOB mpi_sources CONFIGURE_DEPENDS mpi/*.c)
  add_executable(rankfs-mpi ${mpi_sources} cli/arguments.c cli/cli.c cli/destination.c)
  target_link_libraries(rankfs-mpi PRIVATE rankfs_core rankfs_warnings MPI::MPI_C)
else()
  message(STATUS "Without MPI: rankfs-mpi is not built")
endif()
