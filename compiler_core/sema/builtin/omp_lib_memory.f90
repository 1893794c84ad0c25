! The routines of omp_lib for device memory and allocators.
module omp_lib_memory
  use, intrinsic :: iso_c_binding, only: c_ptr
  use omp_lib_kinds, only: omp_alloctrait
  implicit none
  private :: c_ptr
  interface
    type(c_ptr) function omp_target_alloc(size, device_num) bind(c)
      import
      integer(8), value :: size
      integer, value :: device_num
    end
    subroutine omp_target_free(device_ptr, device_num) bind(c)
      import
      type(c_ptr), value :: device_ptr
      integer, value :: device_num
    end
    integer function omp_target_is_present(ptr, device_num) bind(c)
      import
      type(c_ptr), value :: ptr
      integer, value :: device_num
    end
    integer function omp_target_is_accessible(ptr, size, device_num) bind(c)
      import
      type(c_ptr), value :: ptr
      integer(8), value :: size
      integer, value :: device_num
    end
    integer function omp_target_memcpy(dst, src, length, dst_offset, src_offset, dst_device_num, &
        src_device_num) bind(c)
      import
      type(c_ptr), value :: dst, src
      integer(8), value :: length, dst_offset, src_offset
      integer, value :: dst_device_num, src_device_num
    end
    integer function omp_target_memcpy_async(dst, src, length, dst_offset, src_offset, dst_device_num, &
        src_device_num, depobj_count, depobj_list) bind(c)
      import
      type(c_ptr), value :: dst, src
      integer(8), value :: length, dst_offset, src_offset
      integer, value :: dst_device_num, src_device_num, depobj_count
      integer(8), optional :: depobj_list(*)
    end
    integer function omp_target_memcpy_rect(dst, src, element_size, num_dims, volume, dst_offsets, &
        src_offsets, dst_dimensions, src_dimensions, dst_device_num, src_device_num) bind(c)
      import
      type(c_ptr), value :: dst, src
      integer(8), value :: element_size
      integer, value :: num_dims, dst_device_num, src_device_num
      integer(8), intent(in) :: volume(*), dst_offsets(*), src_offsets(*), dst_dimensions(*), src_dimensions(*)
    end
    integer function omp_target_memcpy_rect_async(dst, src, element_size, num_dims, volume, dst_offsets, &
        src_offsets, dst_dimensions, src_dimensions, dst_device_num, src_device_num, depobj_count, &
        depobj_list) bind(c)
      import
      type(c_ptr), value :: dst, src
      integer(8), value :: element_size
      integer, value :: num_dims, dst_device_num, src_device_num, depobj_count
      integer(8), intent(in) :: volume(*), dst_offsets(*), src_offsets(*), dst_dimensions(*), src_dimensions(*)
      integer(8), optional :: depobj_list(*)
    end
    type(c_ptr) function omp_target_memset(ptr, val, count, device_num) bind(c)
      import
      type(c_ptr), value :: ptr
      integer, value :: val, device_num
      integer(8), value :: count
    end
    type(c_ptr) function omp_target_memset_async(ptr, val, count, device_num, depobj_count, depobj_list) &
        bind(c)
      import
      type(c_ptr), value :: ptr
      integer, value :: val, device_num, depobj_count
      integer(8), value :: count
      integer(8), optional :: depobj_list(*)
    end
    integer function omp_target_associate_ptr(host_ptr, device_ptr, size, device_offset, device_num) &
        bind(c)
      import
      type(c_ptr), value :: host_ptr, device_ptr
      integer(8), value :: size, device_offset
      integer, value :: device_num
    end
    integer function omp_target_disassociate_ptr(ptr, device_num) bind(c)
      import
      type(c_ptr), value :: ptr
      integer, value :: device_num
    end
    type(c_ptr) function omp_get_mapped_ptr(ptr, device_num) bind(c)
      import
      type(c_ptr), value :: ptr
      integer, value :: device_num
    end
    type(c_ptr) function omp_alloc(size, allocator) bind(c)
      import
      integer(8), value :: size, allocator
    end
    type(c_ptr) function omp_aligned_alloc(alignment, size, allocator) bind(c)
      import
      integer(8), value :: alignment, size, allocator
    end
    type(c_ptr) function omp_calloc(nmemb, size, allocator) bind(c)
      import
      integer(8), value :: nmemb, size, allocator
    end
    type(c_ptr) function omp_aligned_calloc(alignment, nmemb, size, allocator) bind(c)
      import
      integer(8), value :: alignment, nmemb, size, allocator
    end
    type(c_ptr) function omp_realloc(ptr, size, allocator, free_allocator) bind(c)
      import
      type(c_ptr), value :: ptr
      integer(8), value :: size, allocator, free_allocator
    end
    subroutine omp_free(ptr, allocator) bind(c)
      import
      type(c_ptr), value :: ptr
      integer(8), value :: allocator
    end
    integer(8) function omp_init_allocator(memspace, ntraits, traits) bind(c)
      import
      integer(8), value :: memspace
      integer, value :: ntraits
      type(omp_alloctrait), intent(in) :: traits(*)
    end
    subroutine omp_destroy_allocator(allocator) bind(c)
      integer(8), value :: allocator
    end
    subroutine omp_set_default_allocator(allocator) bind(c)
      integer(8), value :: allocator
    end
    integer(8) function omp_get_default_allocator() bind(c)
    end
    integer(8) function omp_get_device_memspace(dev, memspace)
      integer, intent(in) :: dev
      integer(8), intent(in) :: memspace
    end
    integer(8) function omp_get_devices_memspace(ndevs, devs, memspace)
      integer, intent(in) :: ndevs, devs(*)
      integer(8), intent(in) :: memspace
    end
    integer(8) function omp_get_device_and_host_memspace(dev, memspace)
      integer, intent(in) :: dev
      integer(8), intent(in) :: memspace
    end
    integer(8) function omp_get_devices_and_host_memspace(ndevs, devs, memspace)
      integer, intent(in) :: ndevs, devs(*)
      integer(8), intent(in) :: memspace
    end
    integer(8) function omp_get_devices_all_memspace(memspace)
      integer(8), intent(in) :: memspace
    end
    integer(8) function omp_get_device_allocator(dev, memspace)
      integer, intent(in) :: dev
      integer(8), intent(in) :: memspace
    end
    integer(8) function omp_get_devices_allocator(ndevs, devs, memspace)
      integer, intent(in) :: ndevs, devs(*)
      integer(8), intent(in) :: memspace
    end
    integer(8) function omp_get_device_and_host_allocator(dev, memspace)
      integer, intent(in) :: dev
      integer(8), intent(in) :: memspace
    end
    integer(8) function omp_get_devices_and_host_allocator(ndevs, devs, memspace)
      integer, intent(in) :: ndevs, devs(*)
      integer(8), intent(in) :: memspace
    end
    integer(8) function omp_get_devices_all_allocator(memspace)
      integer(8), intent(in) :: memspace
    end
    integer function omp_get_memspace_num_resources(memspace)
      integer(8), intent(in) :: memspace
    end
    integer(8) function omp_get_submemspace(memspace, num_resources, resources)
      integer(8), intent(in) :: memspace
      integer, intent(in) :: num_resources, resources(*)
    end
  end interface
end module omp_lib_memory
