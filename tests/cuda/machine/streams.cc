// Streams, events and graphs. Work runs as late as it may: only when a wait depends on it.
#include <deque>
#include <memory>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "machine.h"

namespace standin {
namespace {

struct Queue {
  std::deque<Work> pending;
  size_t taken = 0;
};

/// A point in a stream. It outlives the stream, as the stream's work does.
struct Mark {
  std::shared_ptr<Queue> queue;
  size_t position = 0;

  void reach() const {
    while (queue && queue->taken < position) {
      const Work work = std::move(queue->pending.front());
      queue->pending.pop_front();
      ++queue->taken;
      work();
    }
  }
};

struct Capture {
  cudaStream_t origin;
  cudaStreamCaptureMode mode;
  std::thread::id thread = std::this_thread::get_id();
  std::vector<Work> work = {};
  bool spoiled = false;
};

}  // namespace
}  // namespace standin

using namespace standin;

struct CUstream_st {
  bool blocking = true;
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
  std::shared_ptr<Capture> capture = nullptr;

  Mark end() const { return {queue, queue->taken + queue->pending.size()}; }
  void follow(const Mark& mark) const {
    if (mark.queue && mark.queue->taken < mark.position) {
      queue->pending.emplace_back([mark] { mark.reach(); });
    }
  }
};

struct CUevent_st {
  Mark mark;
  std::shared_ptr<Capture> capture;
};

struct CUgraph_st {
  std::vector<Work> work;
};

struct CUgraphExec_st {
  std::shared_ptr<const std::vector<Work>> work;
};

namespace standin {
namespace {

CUstream_st legacy, per_thread;
std::vector<Mark> abandoned;  // The ends of destroyed streams.

template <typename T>
std::set<T*> live;

template <typename T>
cudaError_t create(T** handle, T value) {
  live<T>.insert(*handle = new T(std::move(value)));
  ++counts.live;
  return cudaSuccess;
}

template <typename T>
T& checked(T* handle) {
  if (!live<T>.count(handle)) fail("the handle %p was destroyed, or never made", (void*)handle);
  return *handle;
}

template <typename T>
cudaError_t destroy(T* handle) {
  live<T>.erase(&checked(handle));
  delete handle;
  --counts.live;
  return cudaSuccess;
}

CUstream_st& named(cudaStream_t stream) {
  if (!stream || stream == cudaStreamLegacy) return legacy;
  return stream == cudaStreamPerThread ? per_thread : checked(stream);
}

std::vector<CUstream_st*> other_streams() {
  std::vector<CUstream_st*> streams(live<CUstream_st>.begin(), live<CUstream_st>.end());
  streams.push_back(&per_thread);
  return streams;
}

cudaError_t spoil(Capture& capture, cudaError_t error) {
  capture.spoiled = true;
  return error;
}

/// The legacy stream and the blocking streams wait for each other.
cudaError_t order_implicitly(const CUstream_st& stream) {
  if (&stream != &legacy) {
    if (stream.blocking) stream.follow(legacy.end());
    return cudaSuccess;
  }
  for (const CUstream_st* other : other_streams()) {
    if (!other->blocking) continue;
    if (other->capture) return spoil(*other->capture, cudaErrorStreamCaptureImplicit);
    legacy.follow(other->end());
  }
  return cudaSuccess;
}

cudaError_t wait(const std::vector<Mark>& marks) {
  if (const cudaError_t error = check_no_capture()) return error;
  ++counts.waits;
  open_device_memory(true);
  for (const Mark& mark : marks) mark.reach();
  open_device_memory(false);
  return cudaSuccess;
}

}  // namespace

cudaError_t check_no_capture() {
  for (const CUstream_st* stream : other_streams()) {
    Capture* capture = stream->capture.get();
    if (!capture || capture->mode == cudaStreamCaptureModeRelaxed) continue;
    if (capture->thread == std::this_thread::get_id() ||
        capture->mode == cudaStreamCaptureModeGlobal) {
      return spoil(*capture, cudaErrorStreamCaptureUnsupported);
    }
  }
  return cudaSuccess;
}

bool is_capturing(cudaStream_t stream) { return named(stream).capture != nullptr; }

cudaError_t enqueue(cudaStream_t handle, Work work) {
  const CUstream_st& stream = named(handle);
  if (stream.capture) {
    stream.capture->work.push_back(std::move(work));
    return stream.capture->spoiled ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
  }
  if (const cudaError_t error = order_implicitly(stream)) return error;
  stream.queue->pending.push_back(std::move(work));
  return cudaSuccess;
}

cudaError_t wait_for(cudaStream_t handle) {
  const CUstream_st& stream = named(handle);
  if (stream.capture) return spoil(*stream.capture, cudaErrorStreamCaptureUnsupported);
  if (const cudaError_t error = order_implicitly(stream)) return error;
  return wait({stream.end()});
}

cudaError_t wait_for_device() {
  std::vector<Mark> marks = abandoned;
  for (const CUstream_st* stream : other_streams()) marks.push_back(stream->end());
  marks.push_back(legacy.end());
  if (const cudaError_t error = wait(marks)) return error;
  abandoned.clear();
  return cudaSuccess;
}

}  // namespace standin

cudaError_t cudaDeviceSynchronize() { return api(wait_for_device); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return api([&] { return create(stream, {flags != cudaStreamNonBlocking}); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api([&] {
    if (checked(stream).capture) fail("a stream is destroyed while it captures");
    abandoned.push_back(stream->end());
    return destroy(stream);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api([&] { return wait_for(stream); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned) {
  return api([&] {
    CUstream_st& stream = named(handle);
    if (checked(event).capture) {
      if (!event->capture->origin) return cudaErrorCapturedEvent;
      if (&stream == &legacy) return spoil(*event->capture, cudaErrorStreamCaptureImplicit);
      stream.capture = event->capture;
    } else if (stream.capture && event->mark.queue) {
      return spoil(*stream.capture, cudaErrorStreamCaptureIsolation);
    } else {
      stream.follow(event->mark);
    }
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return api([&] { return create(event, {}); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api([&] { return destroy(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return api([&] {
    if (const cudaError_t error = enqueue(stream, [] {})) return error;
    checked(event) = {named(stream).end(), named(stream).capture};
    return cudaSuccess;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api([&] {
    if (checked(event).capture) return spoil(*event->capture, cudaErrorCapturedEvent);
    return wait({event->mark});
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return api([&] {
    CUstream_st& stream = named(handle);
    if (&stream == &legacy) return cudaErrorStreamCaptureUnsupported;
    if (stream.capture) return cudaErrorIllegalState;
    stream.capture = std::make_shared<Capture>(Capture{handle, mode});
    ++counts.captures;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return api([&] {
    *graph = nullptr;
    const std::shared_ptr<Capture> capture = named(stream).capture;
    if (!capture) return cudaErrorIllegalState;
    if (capture->origin != stream) return cudaErrorStreamCaptureUnmatched;
    capture->origin = nullptr;
    for (CUstream_st* other : other_streams()) {
      if (other->capture == capture) other->capture = nullptr;
    }
    if (capture->spoiled) return cudaErrorStreamCaptureInvalidated;
    return create(graph, {std::move(capture->work)});
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus* status) {
  return api([&] {
    const CUstream_st& stream = named(handle);
    for (const CUstream_st* other : other_streams()) {
      if (&stream == &legacy && other->blocking && other->capture) {
        return cudaErrorStreamCaptureImplicit;
      }
    }
    *status = !stream.capture           ? cudaStreamCaptureStatusNone
              : stream.capture->spoiled ? cudaStreamCaptureStatusInvalidated
                                        : cudaStreamCaptureStatusActive;
    return cudaSuccess;
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, cudaGraphNode_t*,
                                 char*, size_t) {
  return api([&] {
    return create(executable, {std::make_shared<std::vector<Work>>(checked(graph).work)});
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&] {
    if (is_capturing(stream)) {
      return spoil(*named(stream).capture, cudaErrorStreamCaptureUnsupported);
    }
    ++counts.graph_launches;
    return enqueue(stream, [all = checked(executable).work] {
      for (const Work& work : *all) work();
    });
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&] { return destroy(graph); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api([&] { return destroy(executable); });
}
