"""Intrinsic functions that compilers add to the standard's. They need no declaration."""

from __future__ import annotations

_NAMES = """
    access algama amax0 amin0 babs band bbclr bbits bbset bbtest biand besj0 besj1 besjn besy0 besy1 besyn
    bieor bior bitest bjtest bktest bmod bnot bshft bshftc cdtan chdir chmod compl complex cotan cotand
    cqabs cqcos cqexp cqlog cqsin cqsqrt ctan ctime dbesj0 dbesj1 dbesjn dbesy0 dbesy1 dbesyn dbleq dcotan
    dcotand datan2d dfloti dflotj dflotk dsecnds dtime eof etime fdate fget fgetc floati floatj floatk fnum
    fput fputc fstat ftell getcwd getgid getpid getuid hostnm ibchng ierrno iiabs iiand iibclr iibits iibset
    iieor iior iishft iishftc ilen imagpart imod inint inot int1 int2 int4 int8 int_ptr_kind iqint iqnint
    irand isatty isha ishc ishl ixor izext jiabs jiand jibclr jibits jibset jidint jidnnt jieor jifix jint
    jior jishft jishftc jmod jnint jnot jzext kiabs kiand kibclr kibits kibset kidint kidnnt kieor kifix
    kill kint kior kishft kishftc kmod knint knot link lnblnk long lstat malloc max1 mclock mclock8 min1
    nargs putenv qabs qacos qasin qatan qatan2 qcmplx qconjg qcos qcosh qexp qext qextd qfloat qimag qlog
    qlog10 qmax1 qmin1 qmod qreal qsign qsin qsinh qsqrt qtan qtanh ran rand ranf realpart rename rtc secnds
    second selected_unsigned_kind shift short signal snglq stat symlnk system time time8 timef ttynam uint
    umask umaskl umaskr unlink zext ztan
"""
VENDOR_FUNCTIONS = frozenset(_NAMES.split())
