"""Windows' job objects, which hold a process together with all its descendants."""

import sys

assert sys.platform == "win32"

import _winapi
import ctypes
from ctypes import c_size_t
from ctypes.wintypes import DWORD, HANDLE, LARGE_INTEGER, ULARGE_INTEGER

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateJobObjectW.restype = HANDLE

_ACCOUNTING, _PROCESS_ID_LIST, _EXTENDED_LIMITS = 1, 3, 9
_DIE_ON_UNHANDLED_EXCEPTION, _KILL_ON_JOB_CLOSE = 0x400, 0x2000
_PROCESS_TERMINATE, _PROCESS_SET_QUOTA = 0x1, 0x100
_ERROR_MORE_DATA = 234


class _BasicLimits(ctypes.Structure):
    """Windows' JOBOBJECT_BASIC_LIMIT_INFORMATION, which holds a job object's flags."""

    _fields_ = (
        ("time_limits", LARGE_INTEGER * 2),
        ("flags", DWORD),
        ("working_set_sizes", c_size_t * 2),
        ("process_limit", DWORD),
        ("affinity", c_size_t),
        ("priority_and_scheduling", DWORD * 2),
    )


class _ExtendedLimits(ctypes.Structure):
    """Windows' JOBOBJECT_EXTENDED_LIMIT_INFORMATION, through which a job object's flags are set."""

    _fields_ = (("basic", _BasicLimits), ("io_counters", ULARGE_INTEGER * 6), ("memory", c_size_t * 4))


class _Accounting(ctypes.Structure):
    """Windows' JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, which has a job's CPU time in units of 100 ns."""

    _fields_ = (
        ("user_time", LARGE_INTEGER),
        ("kernel_time", LARGE_INTEGER),
        ("times_of_this_period", LARGE_INTEGER * 2),
        ("counts", DWORD * 4),
    )


class _ProcessIds(ctypes.Structure):
    """Windows' JOBOBJECT_BASIC_PROCESS_ID_LIST, with room for 512 of a job's processes."""

    _fields_ = (("assigned", DWORD), ("listed", DWORD), ("ids", c_size_t * 512))


class JobObject:
    """A Windows job object, which groups a program's processes so that they are measured and killed together.

    Windows kills them when the job is closed, which also happens if the arena's process dies.
    """

    def __init__(self) -> None:
        self._handle = HANDLE(_checked(_kernel32.CreateJobObjectW(None, None)))
        limits = _ExtendedLimits()
        limits.basic.flags = _KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION  # a crash opens no dialog
        size = ctypes.sizeof(limits)
        _checked(
            _kernel32.SetInformationJobObject(self._handle, _EXTENDED_LIMITS, ctypes.byref(limits), size)
        )

    def add(self, pid: int) -> None:
        process = _winapi.OpenProcess(_PROCESS_SET_QUOTA | _PROCESS_TERMINATE, False, pid)
        try:
            _checked(_kernel32.AssignProcessToJobObject(self._handle, HANDLE(process)))
        finally:
            _winapi.CloseHandle(process)

    def pids(self) -> list[int]:
        """Return the ids of the job's processes, or of the first 512."""
        self._query(_PROCESS_ID_LIST, found := _ProcessIds())
        return list(found.ids[: found.listed])

    def cpu_seconds(self) -> float:
        """Return the CPU time of the job's processes, including those that have ended."""
        self._query(_ACCOUNTING, used := _Accounting())
        return float(used.user_time + used.kernel_time) / 1e7

    def terminate(self) -> None:
        _checked(_kernel32.TerminateJobObject(self._handle, 1))

    def close(self) -> None:
        handle, self._handle = self._handle.value, HANDLE()
        if handle:
            _winapi.CloseHandle(handle)

    def _query(self, kind: int, answer: ctypes.Structure) -> None:
        size = ctypes.sizeof(answer)
        succeeded = _kernel32.QueryInformationJobObject(self._handle, kind, ctypes.byref(answer), size, None)
        _checked(succeeded or ctypes.get_last_error() == _ERROR_MORE_DATA)


def _checked(result: int) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result
