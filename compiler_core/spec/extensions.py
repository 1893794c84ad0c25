"""Intrinsic functions that compilers add to the standard's. They need no declaration."""

from __future__ import annotations

from typing import Literal

_NAMES = """
    access babs band bbclr bbits bbset bbtest biand bieor bior bitest bjtest bktest bmod bnot bshft bshftc
    chdir chmod compl cqabs cqcos cqexp cqlog cqsin cqsqrt ctime dbleq dfloti dflotj dflotk dsecnds dtime
    eof etime fdate fget fgetc floati floatj floatk fnum fput fputc fstat ftell getcwd getgid getpid getuid
    hostnm ibchng ierrno iiabs iiand iibclr iibits iibset iieor iior iishft iishftc ilen imod inint inot
    int1 int4 int_ptr_kind iqint iqnint irand isatty isha ishc ishl ixor izext jiabs jiand jibclr jibits
    jibset jidint jidnnt jieor jifix jint jior jishft jishftc jmod jnint jnot jzext kiabs kiand kibclr
    kibits kibset kidint kidnnt kieor kifix kill kint kior kishft kishftc kmod knint knot link long lstat
    malloc mclock mclock8 nargs putenv qabs qacos qasin qatan qatan2 qcmplx qconjg qcos qcosh qexp qext
    qextd qfloat qimag qlog qlog10 qmax1 qmin1 qmod qreal qsign qsin qsinh qsqrt qtan qtanh ran rand ranf
    rename rtc secnds second selected_unsigned_kind shift short signal snglq stat symlnk system time time8
    timef ttynam uint umask umaskl umaskr unlink zext
"""
VENDOR_FUNCTIONS = frozenset(_NAMES.split())

SERVED_FUNCTIONS: dict[str, tuple[Literal["integer", "real"], int]] = {
    **dict.fromkeys(("irand", "getpid", "system", "time"), ("integer", 4)),
    **dict.fromkeys(("rand", "second"), ("real", 4)),
    "time8": ("integer", 8),
}
"""Those with effects that a run supplies, unless the program has its own, with their types and kinds."""
