import cython

cdef double _UNIT, _MAX_DILUTION, _IMAGINED_FEATURES
cdef Py_ssize_t _SUM, _KNOWN, _COUNT

@cython.locals(
    columns="double[:, ::1]", tallies="int[:, ::1]", block_cells="const unsigned char[::1]",
    block_shift=cython.uint, mark_mask=cython.uint, row=Py_ssize_t, start=Py_ssize_t, end=Py_ssize_t,
    place=Py_ssize_t, cell=Py_ssize_t, column=Py_ssize_t, scale=double, score=double,
)
cpdef column_scores(const unsigned int[::1] features, const signed char[::1] weights, lengths)

@cython.locals(parts=Py_ssize_t, size=Py_ssize_t, first=Py_ssize_t, worst=double)
cdef double _text_score(int[:, ::1] tallies)

@cython.locals(total=double, known=double, count=double, cell=Py_ssize_t)
cdef double _score(int[:, ::1] tallies, Py_ssize_t first, Py_ssize_t end)
