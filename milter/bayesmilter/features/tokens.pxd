import cython

cdef unsigned char _SPACE, _LETTER, _PUNCTUATION, _SOLITARY
cdef unsigned int _BASE, _MIX, _PAIR, _32_BITS

@cython.locals(
    codes="const unsigned int[::1]", starts="unsigned int[::1]", hashes="unsigned int[::1]",
    classes="const unsigned char[::1]", count=Py_ssize_t, offset=Py_ssize_t, kind=cython.uchar,
    previous=cython.uchar, polynomial=cython.uint, power=cython.uint, mixed=cython.uint,
)
cpdef hash_words(text)

@cython.locals(
    features="unsigned int[::1]", words="const unsigned int[::1]", end=Py_ssize_t, offset=cython.uint,
    shift=cython.uint, bits=cython.uint, mark_bits=cython.uint, pair=cython.uint,
)
cpdef place_words(const unsigned int[::1] starts, hashes, places)

@cython.locals(count=Py_ssize_t, place=Py_ssize_t, mark_bits=cython.uint)
cpdef drop_repeats(unsigned int[::1] features)
