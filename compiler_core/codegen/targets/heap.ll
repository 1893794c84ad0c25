; malloc and free for a target that has none. They take no lock, so lanes in lockstep cannot block each other.
; A block is a power of two in size. Its first 16 bytes hold that power and, while it is free, the next free block.

@heap = internal addrspace(1) global [134217728 x i8] zeroinitializer, align 16
@used = internal addrspace(1) global i64 0
; For each power, a count of changes above the offset of the first free block's data, which is 0 if there is none.
@free.lists = internal addrspace(1) global [32 x i64] zeroinitializer

define internal ptr @at(i64 %offset) alwaysinline {
  %address = getelementptr i8, ptr addrspacecast (ptr addrspace(1) @heap to ptr), i64 %offset
  ret ptr %address
}

; The count makes this fail if the list has changed, even if it has the same first block again.
define internal i1 @replace_first(ptr addrspace(1) %list, i64 %head, i64 %first) alwaysinline {
  %ones = or i64 %head, 4294967295
  %counted = add i64 %ones, 1
  %wanted = or i64 %counted, %first
  %outcome = cmpxchg ptr addrspace(1) %list, i64 %head, i64 %wanted acq_rel monotonic
  %won = extractvalue { i64, i1 } %outcome, 1
  ret i1 %won
}

define ptr @malloc(i64 %bytes) noinline {
entry:
  %too.large = icmp ugt i64 %bytes, 134217712
  br i1 %too.large, label %full, label %classify
classify:
  %last = add i64 %bytes, 15
  %zeros = call i64 @llvm.ctlz.i64(i64 %last, i1 false)
  %power = sub i64 64, %zeros
  %list = getelementptr i64, ptr addrspace(1) @free.lists, i64 %power
  br label %look
look:
  %head = load atomic i64, ptr addrspace(1) %list acquire, align 8
  %first = and i64 %head, 4294967295
  %empty = icmp eq i64 %first, 0
  br i1 %empty, label %grow, label %take
take:
  %reused = call ptr @at(i64 %first)
  %next.at = getelementptr i64, ptr %reused, i64 -1
  %next = load atomic i64, ptr %next.at monotonic, align 8
  %won = call i1 @replace_first(ptr addrspace(1) %list, i64 %head, i64 %next)
  br i1 %won, label %taken, label %look
taken:
  ret ptr %reused
grow:
  %size = shl i64 1, %power
  %start = atomicrmw add ptr addrspace(1) @used, i64 %size monotonic
  %end = add i64 %start, %size
  %fits = icmp ule i64 %end, 134217728
  br i1 %fits, label %fresh, label %full
fresh:
  %block = call ptr @at(i64 %start)
  store i64 %power, ptr %block
  %data = getelementptr i8, ptr %block, i64 16
  ret ptr %data
full:
  ret ptr null
}

define void @free(ptr %data) noinline {
entry:
  %none = icmp eq ptr %data, null
  br i1 %none, label %done, label %classify
classify:
  %power.at = getelementptr i64, ptr %data, i64 -2
  %next.at = getelementptr i64, ptr %data, i64 -1
  %power = load i64, ptr %power.at
  %list = getelementptr i64, ptr addrspace(1) @free.lists, i64 %power
  %heap = call ptr @at(i64 0)
  %base = ptrtoint ptr %heap to i64
  %address = ptrtoint ptr %data to i64
  %offset = sub i64 %address, %base
  br label %give
give:
  %head = load atomic i64, ptr addrspace(1) %list monotonic, align 8
  %next = and i64 %head, 4294967295
  store atomic i64 %next, ptr %next.at monotonic, align 8
  %won = call i1 @replace_first(ptr addrspace(1) %list, i64 %head, i64 %offset)
  br i1 %won, label %done, label %give
done:
  ret void
}
