"""MPI's routines and constants, from which `sema/mpi.py` makes `mpi`, `mpi_f08` and `mpif.h`.

Names lack their `mpi_`. A routine lists its arguments but for the last, `ierror`. Each is `name`, or
`name:type` where `TYPES` does not give the type. An array ends with `*`. A plain argument is read, `>name` is
written, `=name` is both and `?name` neither. After a buffer come its marks:
  +  it is also read when the first argument is MPI_IN_PLACE
  ^  only the root process uses it
  ~  the transfer may go on after the call
  &  the call only takes its address
"""

# The type that an argument's name implies. Any other is a default integer.
TYPES = {
    "buffer": """buf buffer sendbuf recvbuf inbuf outbuf inoutbuf origin_addr result_addr compare_addr base
        location""",
    "comm": """comm newcomm comm_old comm_cart comm_graph comm_dist_graph comm1 comm2 intercomm local_comm
        peer_comm""",
    "datatype": """datatype sendtype recvtype sendtypes recvtypes oldtype newtype etype filetype
        origin_datatype target_datatype result_datatype array_of_types""",
    "errhandler": "errhandler",
    "file": "fh",
    "group": "group group1 group2 newgroup",
    "info": "info info_used newinfo",
    "message": "message",
    "op": "op",
    "request": "request array_of_requests",
    "win": "win",
    "status": "status array_of_statuses",
    "address": "target_disp lb extent true_lb true_extent address attribute_val",
    "offset": "offset disp",
    "logical": "flag reorder periods remain_dims commute high weighted",
    "string": "name string filename datarep key value comm_name type_name win_name",
    "pointer": "baseptr",
    "procedure": "user_fn",
}

# Each has a nonblocking form, `i` before its name, and a persistent one, `_init` after it.
TRANSFERS = {
    "send": "buf count datatype dest tag comm",
    "bsend": "buf count datatype dest tag comm",
    "rsend": "buf count datatype dest tag comm",
    "ssend": "buf count datatype dest tag comm",
    "recv": ">buf count datatype source tag comm >status",
}

# As above, and the persistent form also takes an `info`.
COLLECTIVES = {
    "barrier": "comm",
    "bcast": "=buffer count datatype root comm",
    "gather": "sendbuf sendcount sendtype >recvbuf+^ recvcount recvtype root comm",
    "gatherv": "sendbuf sendcount sendtype >recvbuf+^ recvcounts* displs* recvtype root comm",
    "scatter": "sendbuf^ sendcount sendtype >recvbuf recvcount recvtype root comm",
    "scatterv": "sendbuf^ sendcounts* displs* sendtype >recvbuf recvcount recvtype root comm",
    "allgather": "sendbuf sendcount sendtype >recvbuf+ recvcount recvtype comm",
    "allgatherv": "sendbuf sendcount sendtype >recvbuf+ recvcounts* displs* recvtype comm",
    "alltoall": "sendbuf sendcount sendtype >recvbuf+ recvcount recvtype comm",
    "alltoallv": "sendbuf sendcounts* sdispls* sendtype >recvbuf+ recvcounts* rdispls* recvtype comm",
    "alltoallw": "sendbuf sendcounts* sdispls* sendtypes* >recvbuf+ recvcounts* rdispls* recvtypes* comm",
    "reduce": "sendbuf >recvbuf+^ count datatype op root comm",
    "allreduce": "sendbuf >recvbuf+ count datatype op comm",
    "reduce_scatter": "sendbuf >recvbuf+ recvcounts* datatype op comm",
    "reduce_scatter_block": "sendbuf >recvbuf+ recvcount datatype op comm",
    "scan": "sendbuf >recvbuf+ count datatype op comm",
    "exscan": "sendbuf >recvbuf+ count datatype op comm",
    "neighbor_allgather": "sendbuf sendcount sendtype >recvbuf recvcount recvtype comm",
    "neighbor_allgatherv": "sendbuf sendcount sendtype >recvbuf recvcounts* displs* recvtype comm",
    "neighbor_alltoall": "sendbuf sendcount sendtype >recvbuf recvcount recvtype comm",
    "neighbor_alltoallv": "sendbuf sendcounts* sdispls* sendtype >recvbuf recvcounts* rdispls* recvtype comm",
    "neighbor_alltoallw": """sendbuf sendcounts* sdispls:address* sendtypes* >recvbuf recvcounts*
        rdispls:address* recvtypes* comm""",
}

# Each has a nonblocking form, with an `i` before the verb and a request in place of the status.
COMPLETED = {
    "sendrecv": """sendbuf sendcount sendtype dest sendtag >recvbuf recvcount recvtype source recvtag comm
        >status""",
    "sendrecv_replace": "=buf count datatype dest sendtag source recvtag comm >status",
    "mrecv": ">buf count datatype =message >status",
    "comm_dup": "comm >newcomm",
    "comm_dup_with_info": "comm info >newcomm",
    "file_read": "fh >buf count datatype >status",
    "file_read_all": "fh >buf count datatype >status",
    "file_read_at": "fh offset >buf count datatype >status",
    "file_read_at_all": "fh offset >buf count datatype >status",
    "file_read_shared": "fh >buf count datatype >status",
    "file_write": "fh buf count datatype >status",
    "file_write_all": "fh buf count datatype >status",
    "file_write_at": "fh offset buf count datatype >status",
    "file_write_at_all": "fh offset buf count datatype >status",
    "file_write_shared": "fh buf count datatype >status",
}

# Each has a form with a request, `r` before its name.
ONE_SIDED = {
    "put": """origin_addr~ origin_count origin_datatype target_rank target_disp target_count target_datatype
        win""",
    "get": """>origin_addr~ origin_count origin_datatype target_rank target_disp target_count target_datatype
        win""",
    "accumulate": """origin_addr~ origin_count origin_datatype target_rank target_disp target_count
        target_datatype op win""",
    "get_accumulate": """origin_addr~ origin_count origin_datatype >result_addr~ result_count result_datatype
        target_rank target_disp target_count target_datatype op win""",
}

# The result's type, then the arguments. There is no `ierror`.
FUNCTIONS = {
    "wtime": "double",
    "wtick": "double",
    "aint_add": "address base:address disp:address",
    "aint_diff": "address addr1:address addr2:address",
}

SUBROUTINES = {
    # The environment
    "init": "",
    "init_thread": "required >provided",
    "initialized": ">flag",
    "finalize": "",
    "finalized": ">flag",
    "abort": "comm errorcode",
    "query_thread": ">provided",
    "is_thread_main": ">flag",
    "get_version": ">version >subversion",
    "get_library_version": ">version:string >resultlen",
    "get_processor_name": ">name >resultlen",
    "error_string": "errorcode >string >resultlen",
    "error_class": "errorcode >errorclass",
    "errhandler_free": "=errhandler",
    "alloc_mem": "size:address info >baseptr",
    "free_mem": "?base&",
    "info_create": ">info",
    "info_dup": "info >newinfo",
    "info_free": "=info",
    "info_set": "info key value",
    "info_delete": "info key",
    "info_get": "info key valuelen >value >flag",
    "info_get_string": "info key =buflen >value >flag",
    "info_get_valuelen": "info key >valuelen >flag",
    "info_get_nkeys": "info >nkeys",
    "info_get_nthkey": "info n >key",
    # Requests and messages
    "wait": "=request >status",
    "waitall": "count =array_of_requests* >array_of_statuses*",
    "waitany": "count =array_of_requests* >index >status",
    "waitsome": "incount =array_of_requests* >outcount >array_of_indices* >array_of_statuses*",
    "test": "=request >flag >status",
    "testall": "count =array_of_requests* >flag >array_of_statuses*",
    "testany": "count =array_of_requests* >index >flag >status",
    "testsome": "incount =array_of_requests* >outcount >array_of_indices* >array_of_statuses*",
    "start": "=request",
    "startall": "count =array_of_requests*",
    "cancel": "request",
    "test_cancelled": "status >flag",
    "request_free": "=request",
    "request_get_status": "request >flag >status",
    "probe": "source tag comm >status",
    "iprobe": "source tag comm >flag >status",
    "mprobe": "source tag comm >message >status",
    "improbe": "source tag comm >flag >message >status",
    "get_count": "status datatype >count",
    "get_elements": "status datatype >count",
    "buffer_attach": "?buffer~& size",
    "buffer_detach": ">buffer_addr:pointer >size",
    "psend_init": "buf~& partitions count:count datatype dest tag comm info >request",
    "precv_init": ">buf~& partitions count:count datatype source tag comm info >request",
    "pready": "partition request",
    "pready_range": "partition_low partition_high request",
    "pready_list": "length array_of_partitions* request",
    "parrived": "request partition >flag",
    # Reductions
    "op_create": "user_fn commute >op",
    "op_free": "=op",
    "op_commutative": "op >commute",
    "reduce_local": "inbuf =inoutbuf count datatype op",
    # Communicators and groups
    "comm_rank": "comm >rank",
    "comm_size": "comm >size",
    "comm_compare": "comm1 comm2 >result",
    "comm_create": "comm group >newcomm",
    "comm_create_group": "comm group tag >newcomm",
    "comm_split": "comm color key:integer >newcomm",
    "comm_split_type": "comm split_type key:integer info >newcomm",
    "comm_free": "=comm",
    "comm_group": "comm >group",
    "comm_test_inter": "comm >flag",
    "comm_remote_size": "comm >size",
    "comm_remote_group": "comm >group",
    "comm_get_parent": ">parent:comm",
    "comm_disconnect": "=comm",
    "comm_get_attr": "comm comm_keyval >attribute_val >flag",
    "comm_set_attr": "comm comm_keyval attribute_val",
    "comm_delete_attr": "comm comm_keyval",
    "comm_get_name": "comm >comm_name >resultlen",
    "comm_set_name": "comm comm_name",
    "comm_get_info": "comm >info_used",
    "comm_set_info": "comm info",
    "comm_get_errhandler": "comm >errhandler",
    "comm_set_errhandler": "comm errhandler",
    "comm_call_errhandler": "comm errorcode",
    "intercomm_create": "local_comm local_leader peer_comm remote_leader tag >newintercomm:comm",
    "intercomm_merge": "intercomm high >newintracomm:comm",
    "group_rank": "group >rank",
    "group_size": "group >size",
    "group_compare": "group1 group2 >result",
    "group_translate_ranks": "group1 n ranks1* group2 >ranks2*",
    "group_union": "group1 group2 >newgroup",
    "group_intersection": "group1 group2 >newgroup",
    "group_difference": "group1 group2 >newgroup",
    "group_incl": "group n ranks* >newgroup",
    "group_excl": "group n ranks* >newgroup",
    "group_range_incl": "group n ranges* >newgroup",
    "group_range_excl": "group n ranges* >newgroup",
    "group_free": "=group",
    # Topologies
    "dims_create": "nnodes ndims =dims*",
    "topo_test": "comm >status:integer",
    "cart_create": "comm_old ndims dims* periods* reorder >comm_cart",
    "cart_get": "comm maxdims >dims* >periods* >coords*",
    "cartdim_get": "comm >ndims",
    "cart_rank": "comm coords* >rank",
    "cart_coords": "comm rank maxdims >coords*",
    "cart_shift": "comm direction disp:integer >rank_source >rank_dest",
    "cart_sub": "comm remain_dims* >newcomm",
    "cart_map": "comm ndims dims* periods* >newrank",
    "graph_create": "comm_old nnodes index* edges* reorder >comm_graph",
    "graph_get": "comm maxindex maxedges >index* >edges*",
    "graphdims_get": "comm >nnodes >nedges",
    "graph_neighbors_count": "comm rank >nneighbors",
    "graph_neighbors": "comm rank maxneighbors >neighbors*",
    "graph_map": "comm nnodes index* edges* >newrank",
    "dist_graph_create": "comm_old n sources* degrees* destinations* weights* info reorder >comm_dist_graph",
    "dist_graph_create_adjacent": """comm_old indegree sources* sourceweights* outdegree destinations*
        destweights* info reorder >comm_dist_graph""",
    "dist_graph_neighbors_count": "comm >indegree >outdegree >weighted",
    "dist_graph_neighbors": """comm maxindegree >sources* >sourceweights* maxoutdegree >destinations*
        >destweights*""",
    # Datatypes
    "get_address": "?location& >address",
    "sizeof": "?x:buffer& >size",
    "type_contiguous": "count oldtype >newtype",
    "type_vector": "count blocklength stride oldtype >newtype",
    "type_indexed": "count array_of_blocklengths* array_of_displacements* oldtype >newtype",
    "type_create_hvector": "count blocklength stride:address oldtype >newtype",
    "type_create_hindexed": "count array_of_blocklengths* array_of_displacements:address* oldtype >newtype",
    "type_create_indexed_block": "count blocklength array_of_displacements* oldtype >newtype",
    "type_create_hindexed_block": "count blocklength array_of_displacements:address* oldtype >newtype",
    "type_create_struct": """count array_of_blocklengths* array_of_displacements:address* array_of_types*
        >newtype""",
    "type_create_subarray": """ndims array_of_sizes* array_of_subsizes* array_of_starts* order oldtype
        >newtype""",
    "type_create_darray": """size rank ndims array_of_gsizes* array_of_distribs* array_of_dargs*
        array_of_psizes* order oldtype >newtype""",
    "type_create_resized": "oldtype lb extent >newtype",
    "type_create_f90_integer": "r >newtype",
    "type_create_f90_real": "p r >newtype",
    "type_create_f90_complex": "p r >newtype",
    "type_match_size": "typeclass size >datatype",
    "type_dup": "oldtype >newtype",
    "type_commit": "=datatype",
    "type_free": "=datatype",
    "type_size": "datatype >size",
    "type_get_extent": "datatype >lb >extent",
    "type_get_true_extent": "datatype >true_lb >true_extent",
    "type_get_name": "datatype >type_name >resultlen",
    "type_set_name": "datatype type_name",
    "pack": "inbuf incount datatype >outbuf outsize =position comm",
    "unpack": "inbuf insize =position >outbuf outcount datatype comm",
    "pack_size": "incount datatype comm >size",
    # Windows
    "win_create": "?base~& size:address disp_unit info comm >win",
    "win_create_dynamic": "info comm >win",
    "win_allocate": "size:address disp_unit info comm >baseptr >win",
    "win_allocate_shared": "size:address disp_unit info comm >baseptr >win",
    "win_shared_query": "win rank >size:address >disp_unit >baseptr",
    "win_attach": "win ?base~& size:address",
    "win_detach": "win ?base~&",
    "win_free": "=win",
    "win_get_group": "win >group",
    "win_get_attr": "win win_keyval >attribute_val >flag",
    "win_get_info": "win >info_used",
    "win_set_info": "win info",
    "win_get_name": "win >win_name >resultlen",
    "win_set_name": "win win_name",
    "win_set_errhandler": "win errhandler",
    "win_fence": "assert win",
    "win_start": "group assert win",
    "win_complete": "win",
    "win_post": "group assert win",
    "win_wait": "win",
    "win_test": "win >flag",
    "win_lock": "lock_type rank assert win",
    "win_unlock": "rank win",
    "win_lock_all": "assert win",
    "win_unlock_all": "win",
    "win_flush": "rank win",
    "win_flush_all": "win",
    "win_flush_local": "rank win",
    "win_flush_local_all": "win",
    "win_sync": "win",
    "fetch_and_op": "origin_addr~ >result_addr~ datatype target_rank target_disp op win",
    "compare_and_swap": "origin_addr~ compare_addr~ >result_addr~ datatype target_rank target_disp win",
    # Files
    "file_open": "comm filename amode info >fh",
    "file_close": "=fh",
    "file_delete": "filename info",
    "file_sync": "fh",
    "file_preallocate": "fh size:offset",
    "file_get_size": "fh >size:offset",
    "file_set_size": "fh size:offset",
    "file_get_amode": "fh >amode",
    "file_get_group": "fh >group",
    "file_get_info": "fh >info_used",
    "file_set_info": "fh info",
    "file_get_view": "fh >disp >etype >filetype >datarep",
    "file_set_view": "fh disp etype filetype datarep info",
    "file_get_atomicity": "fh >flag",
    "file_set_atomicity": "fh flag",
    "file_get_errhandler": "file:file >errhandler",
    "file_set_errhandler": "file:file errhandler",
    "file_get_type_extent": "fh datatype >extent",
    "file_get_byte_offset": "fh offset >disp",
    "file_get_position": "fh >offset",
    "file_get_position_shared": "fh >offset",
    "file_seek": "fh offset whence",
    "file_seek_shared": "fh offset whence",
    "file_read_ordered": "fh >buf count datatype >status",
    "file_write_ordered": "fh buf count datatype >status",
    "file_read_all_begin": "fh >buf~ count datatype",
    "file_read_all_end": "fh >buf~ >status",
    "file_read_at_all_begin": "fh offset >buf~ count datatype",
    "file_read_at_all_end": "fh >buf~ >status",
    "file_read_ordered_begin": "fh >buf~ count datatype",
    "file_read_ordered_end": "fh >buf~ >status",
    "file_write_all_begin": "fh buf~ count datatype",
    "file_write_all_end": "fh buf~ >status",
    "file_write_at_all_begin": "fh offset buf~ count datatype",
    "file_write_at_all_end": "fh buf~ >status",
    "file_write_ordered_begin": "fh buf~ count datatype",
    "file_write_ordered_end": "fh buf~ >status",
}

# By type, with the values of MPICH's Fortran binding. Lengths are one less than in C, and attribute keys
# one more. A value is followed by names that count up from it.
CONSTANTS = {
    "comm": "0x04000000 comm_null 0x44000000 comm_world comm_self",
    "errhandler": """0x14000000 errhandler_null 0x54000000 errors_are_fatal errors_return 0x54000003
        errors_abort""",
    "file": "0 file_null",
    "group": "0x08000000 group_null 0x48000000 group_empty",
    "info": "0x1c000000 info_null 0x5c000001 info_env",
    "message": "0x2c000000 message_null 0x6c000000 message_no_proc",
    "op": """0x18000000 op_null 0x58000001 max min sum prod land band lor bor lxor bxor minloc maxloc replace
        no_op""",
    "request": "0x2c000000 request_null",
    "win": "0x20000000 win_null",
    "offset": "-54278278 displacement_current",
    "datatype": """0x0c000000 datatype_null 0x4c00010d byte 0x4c00010f packed 0x4c00011a character 0x4c00041b
        integer real logical 0x4c00081e complex double_precision 2integer 2real 0x4c001022 double_complex
        2double_precision 0x4c00012d integer1 0x4c00022f integer2 0x4c000430 integer4 0x4c000831 integer8
        0x4c000427 real4 0x4c000829 real8 0x4c00102b real16 0x4c000828 complex8 0x4c00102a complex16
        0x4c00202c complex32 0x4c000101 char unsigned_char 0x4c000203 short unsigned_short 0x4c000405 int
        unsigned 0x4c000807 long unsigned_long long_long 0x4c00040a float 0x4c00080b double 0x4c00013f c_bool
        0x4c000137 int8_t 0x4c000238 int16_t 0x4c000439 int32_t 0x4c00083a int64_t 0x4c000843 aint offset
        count""",
    "integer": """4 integer_kind 8 address_kind 8 offset_kind 8 count_kind 5 version 0 subversion 3 source tag
        error 5 status_size -3 root any_source proc_null -1 any_tag -32766 undefined 96 bsend_overhead 127
        max_processor_name 127 max_object_name 127 max_datarep_string 254 max_info_key max_port_name 511
        max_error_string 1023 max_info_val 8191 max_library_version_string 0 thread_single thread_funneled
        thread_serialized thread_multiple 0 ident congruent similar unequal 1 graph cart dist_graph 1
        comm_type_shared 0x24000000 keyval_invalid 0x64400002 tag_ub 0x64400008 wtime_is_global 0x6440000a
        universe_size 0x6440000e appnum 0x66000002 win_base 0x66000004 win_size 0x66000006 win_disp_unit 1
        typeclass_real typeclass_integer typeclass_complex 56 order_c order_fortran 121 distribute_block
        distribute_cyclic distribute_none -49767 distribute_dflt_darg 234 lock_exclusive lock_shared 1024
        mode_nocheck 2048 mode_nostore 4096 mode_noput 8192 mode_noprecede 16384 mode_nosucceed 1 mode_create
        mode_rdonly 4 mode_wronly 8 mode_rdwr 16 mode_delete_on_close 32 mode_unique_open 64 mode_excl 128
        mode_append 256 mode_sequential 600 seek_set 602 seek_cur 604 seek_end 0 success err_buffer err_count
        err_type err_tag err_comm err_rank err_root err_group err_op err_topology err_dims err_arg err_unknown
        err_truncate err_other err_intern err_in_status err_pending err_request err_access err_amode
        err_bad_file err_conversion err_dup_datarep err_file_exists err_file_in_use err_file err_info
        err_info_key err_info_value err_info_nokey err_io err_name err_no_mem err_not_same err_no_space
        err_no_such_file err_port err_quota err_read_only 0x3fffffff err_lastcode""",
}
