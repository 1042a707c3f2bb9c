/* The few parts of CPython's stable ABI that we use, so that no Python headers are needed. Objects
 * stay opaque, as their layout differs from one build of Python to another.
 *
 * The functions are weak: the library then loads in any process, and needs no libpython. */
#ifndef HT_PYTHON_API_H
#define HT_PYTHON_API_H

#include <stddef.h>

typedef struct PyObject PyObject;
typedef struct PyThreadState PyThreadState;

/* Buffers joined the stable ABI in 3.11, but have been the same since 3.3. */
typedef struct Py_buffer {
  void* buf;
  PyObject* obj;
  ptrdiff_t len;
  ptrdiff_t itemsize;
  int readonly;
  int ndim;
  char* format;
  ptrdiff_t* shape;
  ptrdiff_t* strides;
  ptrdiff_t* suboffsets;
  void* internal;
} Py_buffer;

typedef struct PyMethodDef {
  const char* ml_name;
  PyObject* (*ml_meth)(PyObject* self, PyObject* arguments);
  int ml_flags;
  const char* ml_doc;
} PyMethodDef;

enum { METH_VARARGS = 1, Py_EQ = 2, PyBUF_WRITABLE = 1, PyBUF_C_CONTIGUOUS = 0x38 };

#define PY_API __attribute__((weak, visibility("default")))

PY_API void Py_DecRef(PyObject* object);
PY_API void Py_IncRef(PyObject* object);
PY_API PyObject* Py_BuildValue(const char* format, ...);
PY_API void PyBuffer_Release(Py_buffer* view);
PY_API void* PyCapsule_GetPointer(PyObject* capsule, const char* name);
PY_API PyObject* PyCapsule_New(void* pointer, const char* name, void (*destroy)(PyObject*));
PY_API PyObject* PyCFunction_NewEx(PyMethodDef* method, PyObject* self, PyObject* module);
PY_API void PyErr_Clear(void);
PY_API PyObject* PyErr_NoMemory(void);
PY_API PyObject* PyErr_Occurred(void);
PY_API void PyEval_RestoreThread(PyThreadState* state);
PY_API PyThreadState* PyEval_SaveThread(void);
PY_API PyObject* PyList_GetItem(PyObject* list, ptrdiff_t index);
PY_API PyObject* PyList_New(ptrdiff_t size);
PY_API int PyList_SetItem(PyObject* list, ptrdiff_t index, PyObject* item);
PY_API unsigned long long PyLong_AsUnsignedLongLongMask(PyObject* number);
PY_API PyObject* PyLong_FromLongLong(long long value);
PY_API PyObject* PyObject_CallFunctionObjArgs(PyObject* callable, ...);
PY_API PyObject* PyObject_GetAttr(PyObject* object, PyObject* name);
PY_API int PyObject_GetBuffer(PyObject* object, Py_buffer* view, int flags);
PY_API int PyObject_IsInstance(PyObject* object, PyObject* type);
PY_API int PyObject_RichCompareBool(PyObject* left, PyObject* right, int operation);
PY_API PyObject* PyTuple_GetItem(PyObject* tuple, ptrdiff_t index);
PY_API PyObject* PyTuple_New(ptrdiff_t size);
PY_API int PyTuple_SetItem(PyObject* tuple, ptrdiff_t index, PyObject* item);
PY_API ptrdiff_t PyTuple_Size(PyObject* tuple);

#endif
