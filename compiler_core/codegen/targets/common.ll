; What the host and the devices do alike.

declare void @__omp_lsp_pause()
declare void @__omp_lsp_fence()
declare ptr @malloc(i64)

; Sets a lock, and gives what it was. A target that cannot do so on a thread's stack overrides this.
define weak i32 @__omp_lsp_set_lock(ptr %lock, i32 %state) alwaysinline {
  %held = atomicrmw xchg ptr %lock, i32 %state monotonic
  ret i32 %held
}

define void @__omp_lsp_lock(ptr %lock) alwaysinline convergent {
entry:
  br label %try
try:
  %held = call i32 @__omp_lsp_set_lock(ptr %lock, i32 1)
  %won = icmp eq i32 %held, 0
  br i1 %won, label %done, label %wait
wait:
  call void @__omp_lsp_pause()
  br label %try
done:
  call void @__omp_lsp_fence()
  ret void
}

define i1 @__omp_lsp_try_lock(ptr %lock) {
  %held = call i32 @__omp_lsp_set_lock(ptr %lock, i32 1)
  call void @__omp_lsp_fence()
  %won = icmp eq i32 %held, 0
  ret i1 %won
}

define void @__omp_lsp_unlock(ptr %lock) alwaysinline convergent {
  call void @__omp_lsp_fence()
  call i32 @__omp_lsp_set_lock(ptr %lock, i32 0)
  ret void
}

define weak void @__omp_lsp_note_shortfall(i64 %bytes) {
  ret void
}

; An empty array still gets an address, since a null one means "not allocated".
define noalias ptr @__omp_lsp_allocate(i64 %bytes) {
entry:
  %size = call i64 @llvm.umax.i64(i64 %bytes, i64 1)
  %memory = call ptr @malloc(i64 %size)
  %failed = icmp eq ptr %memory, null
  br i1 %failed, label %abort, label %done
abort:
  call void @__omp_lsp_note_shortfall(i64 %size)
  call void @llvm.trap()
  unreachable
done:
  ret ptr %memory
}

define i64 @__omp_lsp_quotient(i64 %lhs, i64 %rhs) noinline {
  %quotient = udiv i64 %lhs, %rhs
  ret i64 %quotient
}
