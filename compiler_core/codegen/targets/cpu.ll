; The runtime's primitives on real threads. The launcher, compiler_core/runtime/devices/cpu.py, gives
; each thread a %thread, which a pthread key finds because the JIT has no thread-local variables.

; Thread and its count, team and its count, and warp size; then the team's state, memory and barrier,
; and the warp's barrier and its one word a lane for shuffles.
%thread = type { i32, i32, i32, i32, i32, ptr, ptr, ptr, ptr, ptr }

@key = internal global i64 0

declare i32 @pthread_key_create(ptr, ptr)
declare i32 @pthread_key_delete(i64)
declare i32 @pthread_setspecific(i64, ptr)
declare ptr @pthread_getspecific(i64)
declare void @__omp_lsp_wait_at(ptr, i32)

define i32 @__omp_lsp_cpu_open() {
  %status = call i32 @pthread_key_create(ptr @key, ptr null)
  ret i32 %status
}

define i32 @__omp_lsp_cpu_close() {
  %key = load i64, ptr @key
  %status = call i32 @pthread_key_delete(i64 %key)
  ret i32 %status
}

define i32 @__omp_lsp_cpu_enter(ptr %self) {
  %key = load i64, ptr @key
  %status = call i32 @pthread_setspecific(i64 %key, ptr %self)
  ret i32 %status
}

; It is constant while a kernel runs, and saying so lets calls be merged and hoisted out of loops.
define internal ptr @self() noinline nounwind willreturn memory(none) {
  %key = load i64, ptr @key
  %self = call ptr @pthread_getspecific(i64 %key)
  ret ptr %self
}

define internal i32 @number(i32 %field) alwaysinline {
  %self = call ptr @self()
  %at = getelementptr i32, ptr %self, i32 %field
  %number = load i32, ptr %at, !invariant.load !{}
  ret i32 %number
}

define internal ptr @pointer(i32 %field) alwaysinline {
  %self = call ptr @self()
  %first = getelementptr %thread, ptr %self, i32 0, i32 5
  %at = getelementptr ptr, ptr %first, i32 %field
  %pointer = load ptr, ptr %at, !invariant.load !{}
  ret ptr %pointer
}

define i32 @__omp_lsp_thread_id() alwaysinline {
  %id = call i32 @number(i32 0)
  ret i32 %id
}

define i32 @__omp_lsp_thread_count() alwaysinline {
  %count = call i32 @number(i32 1)
  ret i32 %count
}

define i32 @__omp_lsp_team_id() alwaysinline {
  %id = call i32 @number(i32 2)
  ret i32 %id
}

define i32 @__omp_lsp_team_count() alwaysinline {
  %count = call i32 @number(i32 3)
  ret i32 %count
}

define i32 @__omp_lsp_warp_size() alwaysinline {
  %size = call i32 @number(i32 4)
  ret i32 %size
}

define ptr @__omp_lsp_team_state() alwaysinline {
  %state = call ptr @pointer(i32 0)
  ret ptr %state
}

define ptr @__omp_lsp_team_memory() alwaysinline {
  %memory = call ptr @pointer(i32 1)
  ret ptr %memory
}

define void @__omp_lsp_team_barrier(i32 %count) alwaysinline {
  %barrier = call ptr @pointer(i32 2)
  call void @__omp_lsp_wait_at(ptr %barrier, i32 %count)
  ret void
}

define i32 @__omp_lsp_shuffle_down(i32 %value, i32 %delta, i32 %lanes) {
  %barrier = call ptr @pointer(i32 3)
  %words = call ptr @pointer(i32 4)
  %thread = call i32 @__omp_lsp_thread_id()
  %size = call i32 @__omp_lsp_warp_size()
  %lane = urem i32 %thread, %size
  %above = add i32 %lane, %delta
  %source = urem i32 %above, %size
  %own = getelementptr i32, ptr %words, i32 %lane
  %other = getelementptr i32, ptr %words, i32 %source
  store i32 %value, ptr %own
  call void @__omp_lsp_wait_at(ptr %barrier, i32 %lanes)
  %received = load i32, ptr %other
  call void @__omp_lsp_wait_at(ptr %barrier, i32 %lanes)
  ret i32 %received
}

declare i32 @timespec_get(ptr, i32)

define i64 @__omp_lsp_nanoseconds() {
  %time = alloca [2 x i64]
  call i32 @timespec_get(ptr %time, i32 1)
  %part.at = getelementptr i64, ptr %time, i32 1
  %seconds = load i64, ptr %time
  %part = load i64, ptr %part.at
  %whole = mul i64 %seconds, 1000000000
  %sum = add i64 %whole, %part
  ret i64 %sum
}
