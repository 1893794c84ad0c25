; Waiting, for the host's threads and the cpu device's.

; Room for a pthread mutex and a condition, then the threads waiting and the round.
%barrier = type { [16 x i64], [16 x i64], i32, i32 }

declare i32 @pthread_mutex_init(ptr, ptr)
declare i32 @pthread_mutex_lock(ptr)
declare i32 @pthread_mutex_unlock(ptr)
declare i32 @pthread_cond_init(ptr, ptr)
declare i32 @pthread_cond_wait(ptr, ptr)
declare i32 @pthread_cond_broadcast(ptr)
declare i32 @sched_yield()

define i32 @__omp_lsp_cpu_prepare_barrier(ptr %barrier) {
  store [33 x i64] zeroinitializer, ptr %barrier
  %condition = getelementptr %barrier, ptr %barrier, i32 0, i32 1
  %first = call i32 @pthread_mutex_init(ptr %barrier, ptr null)
  %second = call i32 @pthread_cond_init(ptr %condition, ptr null)
  %status = or i32 %first, %second
  ret i32 %status
}

define void @__omp_lsp_wait_at(ptr %barrier, i32 %count) noinline {
entry:
  %condition = getelementptr %barrier, ptr %barrier, i32 0, i32 1
  %waiting.at = getelementptr %barrier, ptr %barrier, i32 0, i32 2
  %round.at = getelementptr %barrier, ptr %barrier, i32 0, i32 3
  call i32 @pthread_mutex_lock(ptr %barrier)
  %round = load i32, ptr %round.at
  %before = load i32, ptr %waiting.at
  %waiting = add i32 %before, 1
  store i32 %waiting, ptr %waiting.at
  %last = icmp eq i32 %waiting, %count
  br i1 %last, label %release, label %wait
release:
  %next = add i32 %round, 1
  store i32 %next, ptr %round.at
  store i32 0, ptr %waiting.at
  call i32 @pthread_cond_broadcast(ptr %condition)
  br label %done
wait:
  call i32 @pthread_cond_wait(ptr %condition, ptr %barrier)
  %now = load i32, ptr %round.at
  %same = icmp eq i32 %now, %round
  br i1 %same, label %wait, label %done
done:
  call i32 @pthread_mutex_unlock(ptr %barrier)
  ret void
}

define void @__omp_lsp_pause() alwaysinline {
  call i32 @sched_yield()
  ret void
}

define void @__omp_lsp_fence() alwaysinline {
  fence seq_cst
  ret void
}
