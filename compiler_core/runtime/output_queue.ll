; The native side of output_queue.py, which adds an entry point for each service.

; Where it was called, a number, the bytes that follow, the service, and the statement's handle.
%header = type <{ i64, i64, i32, i16, i16 }>

@capacity = external constant i64
@buffer = external global i8
@used = external global i64
; Whether a statement to a file, and one to a standard unit, may end before it is carried out.
@may.wait = external global [2 x i8]
@is.draining = external global i8

@lock = internal global i32 0
@has.crashed = internal global i8 0
@last = internal global i64 0
@free.slots = internal global i64 -1
@is.standard = internal global [64 x i8] zeroinitializer

declare void @drain()
declare i32 @sched_yield()
declare i32 @usleep(i32)
declare ptr @signal(i32, ptr)
declare i32 @raise(i32)

define internal void @acquire() {
entry:
  br label %try
try:
  %held = atomicrmw xchg ptr @lock, i32 1 acquire
  %won = icmp eq i32 %held, 0
  br i1 %won, label %done, label %wait
wait:
  call i32 @sched_yield()
  br label %try
done:
  ret void
}

define internal void @release() {
  store atomic i32 0, ptr @lock release, align 4
  ret void
}

; With %joins, the bytes extend the last record if that has the same header.
define internal void @append(i64 %place, i16 %service, i64 %handle, i64 %number,
                             ptr %first, i64 %first.size, ptr %second, i64 %second.size, i1 %joins) noinline {
entry:
  %first.bytes = call i64 @llvm.smax.i64(i64 %first.size, i64 0)
  %second.bytes = call i64 @llvm.smax.i64(i64 %second.size, i64 0)
  %bytes = add i64 %first.bytes, %second.bytes
  %short = trunc i64 %handle to i16
  br label %try
try:
  call void @acquire()
  %used = load i64, ptr @used
  %after.header = add i64 %used, 24
  %wanted = add i64 %after.header, %bytes
  %capacity = load i64, ptr @capacity
  %fits = icmp ule i64 %wanted, %capacity
  br i1 %fits, label %room, label %full
full:
  call void @release()
  call void @drain()
  br label %try
room:
  %last = load i64, ptr @last
  %last.at = getelementptr i8, ptr @buffer, i64 %last
  %old = load %header, ptr %last.at, align 1
  %old.number = extractvalue %header %old, 1
  %old.service = extractvalue %header %old, 3
  %old.handle = extractvalue %header %old, 4
  %has.last = icmp ne i64 %used, 0
  %same.number = icmp eq i64 %old.number, %number
  %same.service = icmp eq i16 %old.service, %service
  %same.handle = icmp eq i16 %old.handle, %short
  %may.join = and i1 %joins, %has.last
  %same.sort = and i1 %same.number, %same.service
  %same = and i1 %same.sort, %same.handle
  %is.joined = and i1 %may.join, %same
  br i1 %is.joined, label %copy, label %new
new:
  %with.place = insertvalue %header zeroinitializer, i64 %place, 0
  %with.number = insertvalue %header %with.place, i64 %number, 1
  %with.service = insertvalue %header %with.number, i16 %service, 3
  %fresh = insertvalue %header %with.service, i16 %short, 4
  %fresh.at = getelementptr i8, ptr @buffer, i64 %used
  store %header %fresh, ptr %fresh.at, align 1
  store i64 %used, ptr @last
  br label %copy
copy:
  %header.at = phi ptr [ %last.at, %room ], [ %fresh.at, %new ]
  %start = phi i64 [ %used, %room ], [ %after.header, %new ]
  %first.to = getelementptr i8, ptr @buffer, i64 %start
  %second.to = getelementptr i8, ptr %first.to, i64 %first.bytes
  call void @llvm.memcpy.p0.p0.i64(ptr %first.to, ptr %first, i64 %first.bytes, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %second.to, ptr %second, i64 %second.bytes, i1 false)
  %size.at = getelementptr %header, ptr %header.at, i32 0, i32 2
  %size = load i32, ptr %size.at, align 1
  %more = trunc i64 %bytes to i32
  %grown = add i32 %size, %more
  store i32 %grown, ptr %size.at, align 1
  %end = add i64 %start, %bytes
  store atomic i64 %end, ptr @used release, align 8
  call void @release()
  ret void
}

; A negative handle, so that a loop's statements all get the same. It gives 0 if none is free.
define internal i64 @claim(i64 %unit) noinline {
entry:
  %is.output = icmp eq i64 %unit, 6
  %is.error = icmp eq i64 %unit, 0
  %is.standard = or i1 %is.output, %is.error
  %mark = zext i1 %is.standard to i8
  call void @acquire()
  %free = load i64, ptr @free.slots
  %has.none = icmp eq i64 %free, 0
  br i1 %has.none, label %done, label %take
take:
  %slot = call i64 @llvm.cttz.i64(i64 %free, i1 true)
  %below = sub i64 %free, 1
  %left = and i64 %free, %below
  store i64 %left, ptr @free.slots
  %mark.at = getelementptr i8, ptr @is.standard, i64 %slot
  store i8 %mark, ptr %mark.at
  %own = xor i64 %slot, -1
  br label %done
done:
  %handle = phi i64 [ 0, %entry ], [ %own, %take ]
  call void @release()
  ret i64 %handle
}

declare i64 @direct.end_io(i64, i64, i64)

define i64 @end_io(i64 %place, i64 %handle, i64 %handled) {
entry:
  %is.queued = icmp slt i64 %handle, 0
  br i1 %is.queued, label %queued, label %other
other:
  %others = call i64 @direct.end_io(i64 %place, i64 %handle, i64 %handled)
  ret i64 %others
queued:
  %slot = xor i64 %handle, -1
  %mark.at = getelementptr i8, ptr @is.standard, i64 %slot
  %mark = load i8, ptr %mark.at
  %leave.at = getelementptr i8, ptr @may.wait, i8 %mark
  %leave = load volatile i8, ptr %leave.at
  %is.allowed = icmp ne i8 %leave, 0
  %asks.nothing = icmp eq i64 %handled, 0
  %waits = and i1 %is.allowed, %asks.nothing
  br i1 %waits, label %later, label %now
later:
  call void @append(i64 %place, i16 0, i64 %handle, i64 0, ptr null, i64 0, ptr null, i64 0, i1 false)
  br label %done
now:
  %arisen = call i64 @direct.end_io(i64 %place, i64 %handle, i64 %handled)
  br label %done
done:
  %condition = phi i64 [ 0, %later ], [ %arisen, %now ]
  %bit = shl i64 1, %slot
  call void @acquire()
  %free = load i64, ptr @free.slots
  %freed = or i64 %free, %bit
  store i64 %freed, ptr @free.slots
  call void @release()
  ret i64 %condition
}

; Moves the records to %copy, and gives their size. After a crash, the lock's holder may never return.
define i32 @take(ptr %copy) {
entry:
  br label %try
try:
  %held = atomicrmw xchg ptr @lock, i32 1 acquire
  %won = icmp eq i32 %held, 0
  br i1 %won, label %move, label %wait
wait:
  call i32 @sched_yield()
  %since = load volatile i8, ptr @has.crashed
  %still.well = icmp eq i8 %since, 0
  br i1 %still.well, label %try, label %move
move:
  %is.locked = phi i1 [ true, %try ], [ false, %wait ]
  %used = load atomic i64, ptr @used acquire, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @buffer, i64 %used, i1 false)
  store atomic i64 0, ptr @used release, align 8
  br i1 %is.locked, label %unlock, label %done
unlock:
  call void @release()
  br label %done
done:
  %size = trunc i64 %used to i32
  ret i32 %size
}

; Holds up a crash, for two seconds at most, until the thread that drains has written what was waiting.
define void @hold_crash() {
entry:
  store volatile i8 1, ptr @has.crashed
  %leave = load volatile i8, ptr @may.wait
  %has.thread = icmp ne i8 %leave, 0
  br i1 %has.thread, label %look, label %done
look:
  %round = phi i32 [ 0, %entry ], [ %next, %wait ]
  %used = load atomic i64, ptr @used acquire, align 8
  %draining = load volatile i8, ptr @is.draining
  %wide = zext i8 %draining to i64
  %work = or i64 %used, %wide
  %has.work = icmp ne i64 %work, 0
  %has.time = icmp ult i32 %round, 200
  %waits = and i1 %has.work, %has.time
  br i1 %waits, label %wait, label %done
wait:
  call i32 @usleep(i32 10000)
  %next = add i32 %round, 1
  br label %look
done:
  ret void
}

define void @on_crash(i32 %number) {
  call void @hold_crash()
  call ptr @signal(i32 %number, ptr null)
  call i32 @raise(i32 %number)
  ret void
}
