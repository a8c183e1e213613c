# A game's own project. It builds rsr-run twice, with an example's class in place of its calls to the library.
cmake_minimum_required(VERSION 3.21)
project(game C CXX)
set(RSR_D3D12 ON)
add_subdirectory(../.. sdk)

set(run ${CMAKE_CURRENT_SOURCE_DIR}/../../run)
file(GLOB sources ${run}/*.c)
list(FILTER sources EXCLUDE REGEX windows)
add_library(hosts OBJECT ${sources})
target_compile_definitions(hosts PRIVATE RSR_VULKAN RSR_D3D12 rsr_destroy=example_destroy
    rsr_create_vulkan=example_create rsr_dispatch_vulkan=example_dispatch
    rsr_create_d3d12=example_create rsr_dispatch_d3d12=example_dispatch)
target_link_libraries(hosts PUBLIC rsr::rsr EGL vkd3d-utils ${CMAKE_DL_LIBS})

foreach(name first page)
    add_executable(${name} adapter.cpp)
    target_compile_options(${name} PRIVATE -std=c++11 -Wall -Wextra -Wpedantic -Werror)
    target_link_libraries(${name} PRIVATE hosts)
endforeach()
# PAGE is a folder with the page's example, and a d3d12.h that leads to vkd3d's.
target_compile_definitions(page PRIVATE FROM_PAGE)
target_include_directories(page SYSTEM PRIVATE ${PAGE})
