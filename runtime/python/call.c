/* The native call. library.py loads it, and makes a runner for each call that goes on at once:
 *
 *   runner(tensors, seed)
 *
 * gives a list of new arrays; or None if a tensor is not a dense, aligned NumPy array of the right
 * type and rank; or a failure, as (exit status, hardtack_status, message, hint).
 *
 *   runner(tensors, seed, rows)
 *
 * updates growing state in place. Each such tensor is a buffer with room to spare, and `rows` says
 * for each state how much of it is filled. In place of the output comes how much is filled now. If
 * the room is too small nothing runs, and the result is the room that is needed. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "growing.h"
#include "python_api.h"
#include "session.h"
#include "threading.h"

#define EXPORTED __attribute__((visibility("default")))

/* What a runner is made from: the items of a tuple. The last two keep the model loaded, and
 * on its GPU. */
enum part {
  NDARRAY,
  EMPTY,
  DTYPE_ATTRIBUTE,
  INPUT_DTYPES,
  OUTPUT_DTYPES,
  THREADS,
  LIBRARY,
  HANDLE
};

typedef struct pool {
  ht_threads* threads;
  pid_t process;
} pool;

typedef struct runner {
  ht_session session;
  PyObject* parts;
  Py_buffer views[]; /* of the inputs, during a call */
} runner;

static PyObject* part(const runner* self, enum part which) {
  return PyTuple_GetItem(self->parts, which);
}

static bool is_array_of(const runner* self, PyObject* value, PyObject* dtype) {
  if (PyObject_IsInstance(value, part(self, NDARRAY)) != 1) return false;
  PyObject* found = PyObject_GetAttr(value, part(self, DTYPE_ATTRIBUTE));
  const bool is_equal = found != NULL && PyObject_RichCompareBool(found, dtype, Py_EQ) == 1;
  Py_DecRef(found);
  return is_equal;
}

static bool borrow_input(runner* self, int index, PyObject* value) {
  Py_buffer* view = &self->views[index];
  if (value == NULL || !is_array_of(self, value, PyTuple_GetItem(part(self, INPUT_DTYPES), index)))
    return false;
  if (PyObject_GetBuffer(value, view, PyBUF_C_CONTIGUOUS) != 0) return false;
  const bool is_aligned = ((uintptr_t)view->buf & (uintptr_t)(view->itemsize - 1)) == 0;
  if (!is_aligned || view->ndim != self->session.model->inputs[index]->rank) {
    PyBuffer_Release(view);
    return false;
  }
  hardtack_tensor* input = &self->session.inputs[index];
  input->data = view->buf;
  input->bytes = (size_t)view->len;
  input->rank = view->ndim;
  for (int axis = 0; axis < view->ndim; ++axis) input->shape[axis] = view->shape[axis];
  return true;
}

static PyObject* shape_of(const hardtack_tensor* tensor) {
  PyObject* shape = PyTuple_New(tensor->rank);
  for (int axis = 0; shape != NULL && axis < tensor->rank; ++axis) {
    PyObject* size = PyLong_FromLongLong(tensor->shape[axis]);
    if (size == NULL) {
      Py_DecRef(shape);
      return NULL;
    }
    PyTuple_SetItem(shape, axis, size);
  }
  return shape;
}

/* Puts a new array for an output in its place in `arrays`, and gives the array's memory. That
 * cannot move before we return, as nobody else has the array. */
static void* add_array(const runner* self, int index, PyObject* arrays, size_t* bytes) {
  PyObject* shape = shape_of(&self->session.outputs[index]);
  if (shape == NULL) return NULL;
  PyObject* dtype = PyTuple_GetItem(part(self, OUTPUT_DTYPES), index);
  PyObject* array = PyObject_CallFunctionObjArgs(part(self, EMPTY), shape, dtype, (PyObject*)NULL);
  Py_DecRef(shape);
  if (array == NULL) return NULL;
  PyList_SetItem(arrays, index, array);
  Py_buffer view;
  if (PyObject_GetBuffer(array, &view, PyBUF_WRITABLE) != 0) return NULL;
  void* memory = view.buf;
  *bytes = (size_t)view.len;
  PyBuffer_Release(&view);
  return memory;
}

static bool is_in_workspace(const runner* self, int output) {
  return (self->session.model->outputs[output]->flags & HARDTACK_DATA_DEPENDENT) != 0;
}

static void take_room_from_buffers(ht_session* session, PyObject* rows) {
  for (int i = 0; i < session->model->state_count; ++i) {
    const int axis = ht_growing_axis(session->model, i);
    if (axis < 0) continue;
    int64_t* size = &session->inputs[session->model->states[i].input].shape[axis];
    session->context.state_room = *size;
    *size = (int64_t)PyLong_AsUnsignedLongLongMask(PyList_GetItem(rows, i));
  }
}

static bool lend_buffer(ht_session* session, int state, PyObject* arrays) {
  const hardtack_feedback* ends = &session->model->states[state];
  hardtack_tensor* output = &session->outputs[ends->output];
  output->data = session->inputs[ends->input].data;
  output->bytes = session->inputs[ends->input].bytes;
  PyObject* rows = PyLong_FromLongLong(output->shape[ht_growing_axis(session->model, state)]);
  return rows != NULL && PyList_SetItem(arrays, ends->output, rows) == 0;
}

static bool lend_outputs(runner* self, PyObject* arrays) {
  for (int i = 0; i < self->session.model->output_count; ++i) {
    if (is_in_workspace(self, i)) continue;
    const int state =
        self->session.context.state_room > 0 ? ht_state_growing_into(self->session.model, i) : -1;
    if (state >= 0) {
      if (!lend_buffer(&self->session, state, arrays)) return false;
      continue;
    }
    hardtack_tensor* output = &self->session.outputs[i];
    output->data = add_array(self, i, arrays, &output->bytes);
    if (output->data == NULL) return false;
  }
  return true;
}

static bool copy_outputs_from_workspace(const runner* self, PyObject* arrays) {
  for (int i = 0; i < self->session.model->output_count; ++i) {
    if (!is_in_workspace(self, i)) continue;
    size_t bytes = 0;
    void* memory = add_array(self, i, arrays, &bytes);
    if (memory == NULL) return false;
    if (bytes > 0) memcpy(memory, self->session.outputs[i].data, bytes);
  }
  return true;
}

static PyObject* describe_failure(const runner* self, const ht_failure* failure) {
  return Py_BuildValue("iiyy", failure->status, self->session.status, failure->message.chars,
                       failure->hint.chars);
}

static bool run_without_gil(runner* self, ht_failure* failure) {
  PyThreadState* state = PyEval_SaveThread();
  const bool has_run = ht_run_session(&self->session, failure);
  PyEval_RestoreThread(state);
  return has_run;
}

static PyObject* run_on_inputs(runner* self) {
  ht_failure failure;
  if (!ht_size_session(&self->session, &failure)) return describe_failure(self, &failure);
  const int64_t room = self->session.context.state_room;
  if (room > 0 && ht_needed_room(&self->session) > room)
    return PyLong_FromLongLong(ht_needed_room(&self->session));
  PyObject* arrays = PyList_New(self->session.model->output_count);
  if (arrays == NULL) return NULL;
  PyObject* failed = NULL;
  if (lend_outputs(self, arrays)) {
    if (!run_without_gil(self, &failure)) {
      failed = describe_failure(self, &failure);
    } else if (copy_outputs_from_workspace(self, arrays)) {
      return arrays;
    }
  }
  Py_DecRef(arrays);
  return failed;
}

static PyObject* call(PyObject* capsule, PyObject* arguments) {
  runner* self = PyCapsule_GetPointer(capsule, NULL);
  ht_session* session = &self->session;
  PyObject* tensors = PyTuple_GetItem(arguments, 0);
  session->context.seed = PyLong_AsUnsignedLongLongMask(PyTuple_GetItem(arguments, 1));
  if (PyErr_Occurred() != NULL) return NULL;

  const int count = session->model->input_count;
  int borrowed = 0;
  while (borrowed < count && borrow_input(self, borrowed, PyList_GetItem(tensors, borrowed)))
    ++borrowed;
  if (borrowed < count) PyErr_Clear();
  session->context.state_room = 0;
  if (borrowed == count && PyTuple_Size(arguments) > 2)
    take_room_from_buffers(session, PyTuple_GetItem(arguments, 2));
  PyObject* result = borrowed == count ? run_on_inputs(self) : Py_BuildValue("");

  for (int i = 0; i < borrowed; ++i) {
    PyBuffer_Release(&self->views[i]);
    session->inputs[i].data = NULL;
  }
  for (int i = 0; i < session->model->output_count; ++i) session->outputs[i].data = NULL;
  return result;
}

static void free_runner(runner* self) {
  self->session.context.handle = NULL;
  ht_close_session(&self->session);
  Py_DecRef(self->parts);
  free(self);
}

static void destroy_runner(PyObject* capsule) { free_runner(PyCapsule_GetPointer(capsule, NULL)); }

EXPORTED PyObject* hardtack_python_runner(const hardtack_model* model, hardtack_handle* handle,
                                          PyObject* parts) {
  static PyMethodDef method = {"runner", call, METH_VARARGS, NULL};
  runner* self = malloc(sizeof *self + (size_t)model->input_count * sizeof(Py_buffer));
  if (self == NULL) return PyErr_NoMemory();
  Py_IncRef(parts);
  self->parts = parts;
  ht_failure failure;
  const bool is_open = ht_open_session(&self->session, model, &failure);
  PyObject* capsule = is_open ? PyCapsule_New(self, NULL, destroy_runner) : NULL;
  if (capsule == NULL) {
    free_runner(self);
    return PyErr_NoMemory();
  }
  const pool* shared = PyCapsule_GetPointer(part(self, THREADS), NULL);
  ht_lend_threads(shared->threads, &self->session.context);
  self->session.context.handle = handle;
  PyObject* function = PyCFunction_NewEx(&method, capsule, NULL);
  Py_DecRef(capsule);
  return function;
}

static void free_pool(pool* self) {
  /* The child of a fork has none of the threads, and would wait for them for ever. */
  if (self->process == getpid()) ht_release_threads(self->threads);
  free(self);
}

static void destroy_pool(PyObject* capsule) { free_pool(PyCapsule_GetPointer(capsule, NULL)); }

EXPORTED PyObject* hardtack_python_threads(int count) {
  pool* self = malloc(sizeof *self);
  if (self == NULL) return PyErr_NoMemory();
  *self = (pool){ht_open_threads(count), getpid()};
  PyObject* capsule = PyCapsule_New(self, NULL, destroy_pool);
  if (capsule == NULL) free_pool(self);
  return capsule;
}
