; The host's threads. Each has a %task, which a pthread key finds because the JIT has no thread-local variables.

; The words of abi.Task, then the task that opened the parallel region, and the region's barrier.
%task = type { [16 x i32], ptr, ptr }

; A thread's task, the region and what it captured, and the thread's handle.
%start = type { %task, ptr, ptr, i64 }

@key = internal global i64 0
@__omp_lsp_initial_task = global %task zeroinitializer

declare i32 @pthread_attr_init(ptr)
declare i32 @pthread_attr_setstacksize(ptr, i64)
declare i32 @pthread_attr_destroy(ptr)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)
declare i32 @pthread_key_create(ptr, ptr)
declare i32 @pthread_setspecific(i64, ptr)
declare ptr @pthread_getspecific(i64)
declare i32 @__omp_lsp_cpu_prepare_barrier(ptr)
declare void @__omp_lsp_wait_at(ptr, i32)
declare void @__omp_lsp_pause()
declare ptr @calloc(i64, i64)
declare void @abort()
declare void @__omp_lsp_no_thread(i32)

define i32 @__omp_lsp_cpu_open() {
  %status = call i32 @pthread_key_create(ptr @key, ptr null)
  call void @__omp_lsp_enter(ptr @__omp_lsp_initial_task)
  ret i32 %status
}

define void @__omp_lsp_enter(ptr %task) {
  %key = load i64, ptr @key
  call i32 @pthread_setspecific(i64 %key, ptr %task)
  ret void
}

define ptr @__omp_lsp_task() noinline nounwind willreturn memory(read) {
  %key = load i64, ptr @key
  %task = call ptr @pthread_getspecific(i64 %key)
  ret ptr %task
}

define internal i32 @word(ptr %task, i32 %field) alwaysinline {
  %at = getelementptr i32, ptr %task, i32 %field
  %word = load i32, ptr %at
  ret i32 %word
}

define internal void @set(ptr %task, i32 %field, i32 %word) alwaysinline {
  %at = getelementptr i32, ptr %task, i32 %field
  store i32 %word, ptr %at
  ret void
}

define internal ptr @run(ptr %start) {
  %region.at = getelementptr %start, ptr %start, i32 0, i32 1
  %captured.at = getelementptr %start, ptr %start, i32 0, i32 2
  %region = load ptr, ptr %region.at
  %captured = load ptr, ptr %captured.at
  call void @__omp_lsp_enter(ptr %start)
  call void %region(ptr %captured)
  ret ptr null
}

; Runs a region on the threads that the limits allow. This thread is number 0, and starts the others first.
define void @__omp_lsp_parallel(ptr %region, ptr %captured, i32 %requested) noinline {
entry:
  %outer = call ptr @__omp_lsp_task()
  %limit = call i32 @word(ptr %outer, i32 4)
  %level = call i32 @word(ptr %outer, i32 5)
  %active = call i32 @word(ptr %outer, i32 6)
  %max.active = call i32 @word(ptr %outer, i32 8)
  %may.fork = icmp slt i32 %active, %max.active
  %allowed = select i1 %may.fork, i32 %limit, i32 1
  %granted = call i32 @llvm.smin.i32(i32 %requested, i32 %allowed)
  %threads = call i32 @llvm.smax.i32(i32 %granted, i32 1)
  %several = icmp ugt i32 %threads, 1
  %gain = zext i1 %several to i32
  %inner.level = add i32 %level, 1
  %inner.active = add i32 %active, %gain
  %barrier = alloca [34 x i64], align 16
  %attributes = alloca [16 x i64], align 16
  %starts = alloca %start, i32 %threads
  call i32 @__omp_lsp_cpu_prepare_barrier(ptr %barrier)
  call i32 @pthread_attr_init(ptr %attributes)
  call i32 @pthread_attr_setstacksize(ptr %attributes, i64 268435456)
  br label %prepare
prepare:
  %left = phi i32 [ %threads, %entry ], [ %thread, %spawn ]
  %thread = sub i32 %left, 1
  %start = getelementptr %start, ptr %starts, i32 %thread
  call void @llvm.memcpy.p0.p0.i64(ptr %start, ptr %outer, i64 64, i1 false)
  call void @set(ptr %start, i32 2, i32 %thread)
  call void @set(ptr %start, i32 3, i32 %threads)
  call void @set(ptr %start, i32 5, i32 %inner.level)
  call void @set(ptr %start, i32 6, i32 %inner.active)
  %parent.at = getelementptr %task, ptr %start, i32 0, i32 1
  %barrier.at = getelementptr %task, ptr %start, i32 0, i32 2
  %region.at = getelementptr %start, ptr %start, i32 0, i32 1
  %captured.at = getelementptr %start, ptr %start, i32 0, i32 2
  %handle.at = getelementptr %start, ptr %start, i32 0, i32 3
  store ptr %outer, ptr %parent.at
  store ptr %barrier, ptr %barrier.at
  store ptr %region, ptr %region.at
  store ptr %captured, ptr %captured.at
  %is.first = icmp eq i32 %thread, 0
  br i1 %is.first, label %work, label %spawn
spawn:
  %status = call i32 @pthread_create(ptr %handle.at, ptr %attributes, ptr @run, ptr %start)
  %failed = icmp ne i32 %status, 0
  br i1 %failed, label %abort, label %prepare
abort:
  call void @__omp_lsp_no_thread(i32 %status)
  unreachable
work:
  call ptr @run(ptr %start)
  br label %next
next:
  %other = phi i32 [ 1, %work ], [ %following, %join ]
  %more = icmp ult i32 %other, %threads
  br i1 %more, label %join, label %done
join:
  %other.at = getelementptr %start, ptr %starts, i32 %other, i32 3
  %handle = load i64, ptr %other.at
  call i32 @pthread_join(i64 %handle, ptr null)
  %following = add i32 %other, 1
  br label %next
done:
  call i32 @pthread_attr_destroy(ptr %attributes)
  call void @__omp_lsp_enter(ptr %outer)
  ret void
}

define void @__omp_lsp_barrier(i32 %threads, i32 %forked) {
entry:
  %alone = icmp eq i32 %threads, 1
  br i1 %alone, label %done, label %several
several:
  %task = call ptr @__omp_lsp_task()
  %barrier.at = getelementptr %task, ptr %task, i32 0, i32 2
  %barrier = load ptr, ptr %barrier.at
  call void @__omp_lsp_wait_at(ptr %barrier, i32 %threads)
  br label %done
done:
  ret void
}

; Thread 0's address, for all of a team. The word after the team's barrier carries it.
define ptr @__omp_lsp_primary_address(ptr %own) {
entry:
  %task = call ptr @__omp_lsp_task()
  %thread = call i32 @word(ptr %task, i32 2)
  %threads = call i32 @word(ptr %task, i32 3)
  %barrier.at = getelementptr %task, ptr %task, i32 0, i32 2
  %barrier = load ptr, ptr %barrier.at
  %board = getelementptr i64, ptr %barrier, i32 33
  %is.first = icmp eq i32 %thread, 0
  br i1 %is.first, label %post, label %wait
post:
  store ptr %own, ptr %board
  br label %wait
wait:
  call void @__omp_lsp_wait_at(ptr %barrier, i32 %threads)
  %address = load ptr, ptr %board
  ret ptr %address
}

; Threads are started anew for each region, so one is known by its numbers at each level of nesting.
; Thread 0 of a team is the thread that opened it. The first thread of all gets 0.
define internal i64 @identity() {
entry:
  %own = call ptr @__omp_lsp_task()
  br label %look
look:
  %task = phi ptr [ %own, %entry ], [ %parent, %up ]
  %identity = phi i64 [ 0, %entry ], [ %longer, %up ]
  %level = call i32 @word(ptr %task, i32 5)
  %nested = icmp ugt i32 %level, 0
  br i1 %nested, label %up, label %done
up:
  %thread = call i32 @word(ptr %task, i32 2)
  %active = call i32 @word(ptr %task, i32 6)
  %place = shl i32 %thread, 8
  %step = or i32 %place, %active
  %wide = zext i32 %step to i64
  %shifted = mul i64 %identity, 1099511628211
  %joined = add i64 %shifted, %wide
  %is.first = icmp eq i32 %thread, 0
  %longer = select i1 %is.first, i64 %identity, i64 %joined
  %parent.at = getelementptr %task, ptr %task, i32 0, i32 1
  %parent = load ptr, ptr %parent.at
  br label %look
done:
  ret i64 %identity
}

; A thread's copy of a variable. Each in the list is the next one, its thread's identity, and the data.
define ptr @__omp_lsp_threadprivate(ptr %original, ptr %list, ptr %initial, i64 %size) noinline {
entry:
  %identity = call i64 @identity()
  %is.first = icmp eq i64 %identity, 0
  br i1 %is.first, label %done, label %search
search:
  %link = phi ptr [ %list, %entry ], [ %copy, %compare ], [ %link, %add ]
  %spare = phi ptr [ null, %entry ], [ %spare, %compare ], [ %new, %add ]
  %copy = load atomic ptr, ptr %link acquire, align 8
  %is.end = icmp eq ptr %copy, null
  br i1 %is.end, label %at.end, label %compare
compare:
  %owner.at = getelementptr i64, ptr %copy, i32 1
  %owner = load i64, ptr %owner.at
  %data = getelementptr i64, ptr %copy, i32 2
  %is.own = icmp eq i64 %owner, %identity
  br i1 %is.own, label %done, label %search
at.end:
  %has.spare = icmp ne ptr %spare, null
  br i1 %has.spare, label %add, label %make
make:
  %bytes = add i64 %size, 16
  %made = call ptr @calloc(i64 1, i64 %bytes)
  %failed = icmp eq ptr %made, null
  br i1 %failed, label %abort, label %fill
abort:
  call void @abort()
  unreachable
fill:
  %made.owner = getelementptr i64, ptr %made, i32 1
  %made.data = getelementptr i64, ptr %made, i32 2
  store i64 %identity, ptr %made.owner
  call void @llvm.memcpy.p0.p0.i64(ptr %made.data, ptr %initial, i64 %size, i1 false)
  br label %add
add:
  %new = phi ptr [ %spare, %at.end ], [ %made, %fill ]
  cmpxchg ptr %link, ptr null, ptr %new release monotonic
  br label %search
done:
  %address = phi ptr [ %original, %entry ], [ %data, %compare ]
  ret ptr %address
}

; A word of the task at this level of nesting, or -1.
define i32 @__omp_lsp_ancestor(i32 %wanted, i32 %field) {
entry:
  %own = call ptr @__omp_lsp_task()
  br label %look
look:
  %task = phi ptr [ %own, %entry ], [ %parent, %up ]
  %level = call i32 @word(ptr %task, i32 5)
  %deeper = icmp ugt i32 %level, %wanted
  br i1 %deeper, label %up, label %done
up:
  %parent.at = getelementptr %task, ptr %task, i32 0, i32 1
  %parent = load ptr, ptr %parent.at
  br label %look
done:
  %found = icmp eq i32 %level, %wanted
  %word = call i32 @word(ptr %task, i32 %field)
  %result = select i1 %found, i32 %word, i32 -1
  ret i32 %result
}

; A nestable lock is its owner's task address above 16 bits of depth. Gives the new depth, or 0.
define i32 @__omp_lsp_nest_lock(ptr %lock, i32 %waits) {
entry:
  %task = call ptr @__omp_lsp_task()
  %address = ptrtoint ptr %task to i64
  %owner = shl i64 %address, 16
  br label %try
try:
  %seen = load atomic i64, ptr %lock monotonic, align 8
  %holder = and i64 %seen, -65536
  %owns = icmp eq i64 %holder, %owner
  %expected = select i1 %owns, i64 %seen, i64 0
  %base = or i64 %expected, %owner
  %wanted = add i64 %base, 1
  %outcome = cmpxchg ptr %lock, i64 %expected, i64 %wanted acquire monotonic
  %won = extractvalue { i64, i1 } %outcome, 1
  %low = trunc i64 %wanted to i16
  %depth = zext i16 %low to i32
  br i1 %won, label %done, label %lost
lost:
  call void @__omp_lsp_pause()
  %gives.up = icmp eq i32 %waits, 0
  br i1 %gives.up, label %done, label %try
done:
  %result = phi i32 [ %depth, %try ], [ 0, %lost ]
  ret i32 %result
}

define void @__omp_lsp_nest_unlock(ptr %lock) {
  %seen = load atomic i64, ptr %lock monotonic, align 8
  %less = sub i64 %seen, 1
  %depth = trunc i64 %less to i16
  %free = icmp eq i16 %depth, 0
  %left = select i1 %free, i64 0, i64 %less
  store atomic i64 %left, ptr %lock release, align 8
  ret void
}
