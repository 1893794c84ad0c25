; The runtime's primitives on NVIDIA GPUs. From sm_70 on, each thread has a program counter of its own.

@team_state = internal addrspace(3) global [16 x i8] undef, align 8

define i32 @__omp_lsp_thread_id() alwaysinline {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  ret i32 %id
}

define i32 @__omp_lsp_thread_count() alwaysinline {
  %count = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  ret i32 %count
}

define i32 @__omp_lsp_team_id() alwaysinline {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  ret i32 %id
}

define i32 @__omp_lsp_team_count() alwaysinline {
  %count = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  ret i32 %count
}

define i32 @__omp_lsp_warp_size() alwaysinline {
  ret i32 32
}

define ptr @__omp_lsp_team_state() alwaysinline {
  ret ptr addrspacecast (ptr addrspace(3) @team_state to ptr)
}

; The barriers are not the `aligned` ones, because a warp's threads may reach them separately.
define void @__omp_lsp_team_barrier(i32 %count) alwaysinline convergent {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  ret void
}

define void @__omp_lsp_worker_barrier(i32 %count) alwaysinline convergent {
  call void @llvm.nvvm.barrier.cta.sync.count(i32 1, i32 %count)
  ret void
}

define i32 @__omp_lsp_shuffle_down(i32 %value, i32 %delta, i32 %lanes) alwaysinline convergent {
  %absent = sub i32 32, %lanes
  %mask = lshr i32 -1, %absent
  %received = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 %mask, i32 %value, i32 %delta, i32 31)
  ret i32 %received
}

define void @__omp_lsp_pause() alwaysinline {
  call void @llvm.nvvm.nanosleep(i32 32)
  ret void
}

define void @__omp_lsp_fence() alwaysinline {
  fence syncscope("device") seq_cst
  ret void
}

define i32 @__omp_lsp_set_lock(ptr %lock, i32 %state) alwaysinline {
entry:
  %on.stack = call i1 @llvm.nvvm.isspacep.local(ptr %lock)
  br i1 %on.stack, label %plain, label %atomic
plain:
  %own = load i32, ptr %lock
  store i32 %state, ptr %lock
  ret i32 %own
atomic:
  %held = atomicrmw xchg ptr %lock, i32 %state monotonic
  ret i32 %held
}

; After a trap the GPU's memory cannot be read, so the launcher points this at the host's.
@__omp_lsp_shortfall = protected addrspace(1) global ptr null

define void @__omp_lsp_note_shortfall(i64 %bytes) {
entry:
  %note = load ptr, ptr addrspace(1) @__omp_lsp_shortfall
  %unread = icmp eq ptr %note, null
  br i1 %unread, label %done, label %write
write:
  store volatile i64 %bytes, ptr %note
  fence seq_cst
  br label %done
done:
  ret void
}

define i64 @__omp_lsp_nanoseconds() alwaysinline {
  %time = call i64 @llvm.nvvm.read.ptx.sreg.globaltimer()
  ret i64 %time
}
