; The runtime's primitives on AMD GPUs. The launch's shape is in the implicit kernel arguments of
; code object version 5: the number of workgroups at byte 0, and their size at byte 12.

@team_state = internal addrspace(3) global [16 x i8] undef, align 8

define i32 @__omp_lsp_thread_id() alwaysinline {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %id
}

define i32 @__omp_lsp_thread_count() alwaysinline {
  %arguments = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %size.at = getelementptr i8, ptr addrspace(4) %arguments, i64 12
  %size = load i16, ptr addrspace(4) %size.at, !invariant.load !{}
  %count = zext i16 %size to i32
  ret i32 %count
}

define i32 @__omp_lsp_team_id() alwaysinline {
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  ret i32 %id
}

define i32 @__omp_lsp_team_count() alwaysinline {
  %arguments = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %count = load i32, ptr addrspace(4) %arguments, !invariant.load !{}
  ret i32 %count
}

define i32 @__omp_lsp_warp_size() alwaysinline {
  %size = call i32 @llvm.amdgcn.wavefrontsize()
  ret i32 %size
}

define ptr @__omp_lsp_team_state() alwaysinline {
  ret ptr addrspacecast (ptr addrspace(3) @team_state to ptr)
}

define void @__omp_lsp_team_barrier(i32 %count) alwaysinline convergent {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}

define i32 @__omp_lsp_shuffle_down(i32 %value, i32 %delta, i32 %lanes) alwaysinline convergent {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %source = add i32 %lane, %delta
  %address = shl i32 %source, 2
  %received = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %value)
  ret i32 %received
}

; Keeps the optimiser from moving code that lanes must run in turn out of the loop that takes turns.
define void @__omp_lsp_reconverge() alwaysinline convergent {
  call void @llvm.amdgcn.wave.barrier()
  ret void
}

define void @__omp_lsp_pause() alwaysinline {
  call void @llvm.amdgcn.s.sleep(i32 1)
  ret void
}

define void @__omp_lsp_fence() alwaysinline {
  fence syncscope("agent") seq_cst
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
