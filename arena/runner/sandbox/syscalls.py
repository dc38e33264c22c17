"""The kernel's numbers for the system calls that the filter knows, as name:x86_64:aarch64."""

import os

# These touch only the caller's own memory, descriptors, children and clocks, or files by a
# path that Landlock or the mount namespace judges.
_HARMLESS = """
read:0:63 write:1:64 readv:19:65 writev:20:66 pread64:17:67 pwrite64:18:68 preadv:295:69 pwritev:296:70
preadv2:327:286 pwritev2:328:287 lseek:8:62 close:3:57 close_range:436:436 dup:32:23 dup2:33: dup3:292:24
pipe:22: pipe2:293:59 sendfile:40:71 copy_file_range:326:285 creat:85: ftruncate:77:46 fsync:74:82
fdatasync:75:83 fadvise64:221:223

stat:4: lstat:6: fstat:5:80 newfstatat:262:79 statx:332:291 statfs:137:43 fstatfs:138:44 access:21:
faccessat:269:48 faccessat2:439:439 readlink:89: readlinkat:267:78 getdents:78: getdents64:217:61
getcwd:79:17 chdir:80:49 fchdir:81:50 umask:95:166 mkdir:83: mkdirat:258:34 rmdir:84: unlink:87:
unlinkat:263:35 rename:82: renameat:264:38 renameat2:316:276 link:86: linkat:265:37 symlink:88:
symlinkat:266:36

poll:7: ppoll:271:73 select:23: pselect6:270:72 epoll_create:213: epoll_create1:291:20 epoll_ctl:233:21
epoll_wait:232: epoll_pwait:281:22 epoll_pwait2:441:441 eventfd:284: eventfd2:290:19 timerfd_create:283:85
timerfd_settime:286:86 timerfd_gettime:287:87 signalfd:282: signalfd4:289:74 sendto:44:206 recvfrom:45:207
recvmsg:47:212 shutdown:48:210 getsockname:51:204 getpeername:52:205 getsockopt:55:209

brk:12:214 mmap:9:222 munmap:11:215 mremap:25:216 mprotect:10:226 madvise:28:233 msync:26:227
membarrier:324:283 get_mempolicy:239:236 pkey_alloc:330:289 pkey_free:331:290 pkey_mprotect:329:288

futex:202:98 futex_waitv:449:449 set_robust_list:273:99 set_tid_address:218:96 rseq:334:293 arch_prctl:158:
sched_yield:24:124 sched_getaffinity:204:123 sched_getparam:143:121 sched_getscheduler:145:120
sched_get_priority_max:146:125 sched_get_priority_min:147:126 getcpu:309:168 getpriority:140:141
fork:57: vfork:58: execve:59:221 execveat:322:281 exit:60:93 exit_group:231:94 wait4:61:260 waitid:247:95

rt_sigaction:13:134 rt_sigprocmask:14:135 rt_sigreturn:15:139 rt_sigpending:127:136 rt_sigsuspend:130:133
rt_sigtimedwait:128:137 sigaltstack:131:132 restart_syscall:219:128 pause:34: alarm:37: getitimer:36:102
setitimer:38:103 timer_create:222:107 timer_settime:223:110 timer_gettime:224:108 timer_getoverrun:225:109
timer_delete:226:111 nanosleep:35:101 clock_nanosleep:230:115 clock_gettime:228:113 clock_getres:229:114
gettimeofday:96:169 time:201: times:100:153

getpid:39:172 getppid:110:173 gettid:186:178 getpgrp:111: getpgid:121:155 getsid:124:156 getuid:102:174
geteuid:107:175 getresuid:118:148 getgid:104:176 getegid:108:177 getresgid:120:150 getgroups:115:158
capget:125:90 setresuid:117:147 setresgid:119:149 getrlimit:97:163 setrlimit:160:164 getrusage:98:165
sysinfo:99:179 uname:63:160 getrandom:318:278
"""

# An unlisted call fails as "not implemented", which C libraries know how to work around. These
# fail as "not permitted", which tells an author more.
_REFUSED = """
socket:41:198 connect:42:203 bind:49:200 setsid:112:157 setpgid:109:154 sched_setaffinity:203:122
setpriority:141:140 ptrace:101:117 chmod:90: fchmod:91:52 fchmodat:268:53 chown:92: fchown:93:55 lchown:94:
fchownat:260:54 utimensat:280:88 truncate:76:45
"""

_JUDGED = """
ioctl:16:29 fcntl:72:25 open:2: openat:257:56 clone:56:220 prctl:157:167 prlimit64:302:261 socketpair:53:199
kill:62:129 tkill:200:130 tgkill:234:131 flock:73:32 fallocate:285:47
"""

MACHINE = os.uname().machine
AUDIT_ARCH = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}.get(MACHINE)


def _numbers(table: str) -> dict[str, int]:
    column = 1 if MACHINE == "x86_64" else 2
    rows = [entry.split(":") for entry in table.split()]
    return {row[0]: int(row[column]) for row in rows if row[column]}


HARMLESS, REFUSED, JUDGED = _numbers(_HARMLESS), _numbers(_REFUSED), _numbers(_JUDGED)
