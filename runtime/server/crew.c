#include "crew.h"

#include <pthread.h>
#include <stdlib.h>

#include "hardtack_pool.h"
#include "sizes.h"
#include "system_failure.h"

/* The pool also ships alone, so it cannot include sizes.h. */
_Static_assert(HT_STACK_BYTES == HARDTACK_POOL_STACK_BYTES, "all threads have stacks of one size");

typedef struct task_list {
  ht_task* first;
  ht_task* last;
  size_t count;
} task_list;

typedef struct member {
  ht_crew* crew;
  ht_worker* worker;
  pthread_t thread;
} member;

struct ht_crew {
  const ht_rules* rules;
  const ht_bell* bell;

  /* The event loop's own. */
  task_list submitted;
  size_t uncollected, max_uncollected;
  size_t member_count;

  pthread_mutex_t mutex; /* for the rest */
  pthread_cond_t has_work;
  task_list waiting, done;
  bool is_stopping;
  member members[];
};

static void join_lists(task_list* list, task_list tail) {
  *(list->count > 0 ? &list->last->next : &list->first) = tail.first;
  list->last = tail.last;
  list->count += tail.count;
}

static void push(task_list* list, ht_task* task) {
  task->next = NULL;
  join_lists(list, (task_list){task, task, 1});
}

static ht_task* pop(task_list* list) {
  ht_task* task = list->first;
  list->first = task->next;
  --list->count;
  return task;
}

static ht_response infer(ht_worker* worker, const ht_message* message, size_t max_body) {
  ht_request request = {message->route, message->body != NULL ? message->body : "",
                        message->body_bytes, message->json_bytes};
  if (message->coding == HT_IDENTITY) return ht_infer(worker, &request);
  const ht_decoded decoded = ht_decode(message->coding, request.body, request.body_bytes, max_body);
  request.body = decoded.bytes;
  request.body_bytes = decoded.count;
  const ht_response response = decoded.refusal != 0
                                   ? ht_error_response(decoded.refusal, decoded.reason)
                                   : ht_infer(worker, &request);
  free(decoded.bytes);
  return response;
}

static void perform(ht_task* task, ht_worker* worker, const ht_rules* rules) {
  task->response = infer(worker, task->message, rules->max_body);
  ht_drop_body(task->message, rules->budget);
  if (ht_hold_response(rules->budget, task->response.body_bytes)) {
    task->held_bytes = task->response.body_bytes;
  } else {
    free(task->response.body);
    task->response = ht_error_response(503, HT_OVER_BUDGET);
  }
}

/* Gives null when the crew stops. */
static ht_task* await_task(ht_crew* crew) {
  pthread_mutex_lock(&crew->mutex);
  while (crew->waiting.count == 0 && !crew->is_stopping)
    pthread_cond_wait(&crew->has_work, &crew->mutex);
  ht_task* task = crew->waiting.count > 0 ? pop(&crew->waiting) : NULL;
  pthread_mutex_unlock(&crew->mutex);
  return task;
}

static void hand_back(ht_crew* crew, ht_task* task) {
  pthread_mutex_lock(&crew->mutex);
  const bool has_rung = crew->done.count > 0;
  push(&crew->done, task);
  pthread_mutex_unlock(&crew->mutex);
  if (!has_rung) ht_ring(crew->bell);
}

static void* work(void* argument) {
  const member* self = argument;
  for (ht_task* task; (task = await_task(self->crew)) != NULL;) {
    perform(task, self->worker, self->crew->rules);
    hand_back(self->crew, task);
  }
  return NULL;
}

static bool start_member(member* self, ht_service* service, int threads, ht_failure* failure) {
  self->worker = ht_open_worker(service, threads, failure);
  if (self->worker == NULL) return false;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, HT_STACK_BYTES);
  errno = pthread_create(&self->thread, &attributes, work, self);
  const bool has_started =
      errno == 0 || ht_fail_by_errno(failure, "ask for fewer with --workers", "start a worker");
  pthread_attr_destroy(&attributes);
  if (!has_started) ht_close_worker(self->worker);
  return has_started;
}

ht_crew* ht_start_crew(ht_service* service, const ht_rules* rules, const ht_settings* settings,
                       const ht_bell* bell, ht_failure* failure) {
  const size_t bytes = sizeof(ht_crew) + settings->workers * sizeof(member);
  ht_crew* crew = calloc(1, bytes);
  if (crew == NULL) {
    ht_fail_for_memory(failure, bytes);
    return NULL;
  }
  crew->rules = rules;
  crew->bell = bell;
  crew->max_uncollected = settings->workers + settings->queue;
  pthread_mutex_init(&crew->mutex, NULL);
  pthread_cond_init(&crew->has_work, NULL);
  for (; crew->member_count < settings->workers; ++crew->member_count) {
    member* next = &crew->members[crew->member_count];
    next->crew = crew;
    if (!start_member(next, service, (int)settings->threads, failure)) {
      ht_stop_crew(crew);
      return NULL;
    }
  }
  return crew;
}

void ht_stop_crew(ht_crew* crew) {
  if (crew == NULL) return;
  pthread_mutex_lock(&crew->mutex);
  crew->is_stopping = true;
  pthread_mutex_unlock(&crew->mutex);
  pthread_cond_broadcast(&crew->has_work);
  for (size_t i = 0; i < crew->member_count; ++i) {
    pthread_join(crew->members[i].thread, NULL);
    ht_close_worker(crew->members[i].worker);
  }
  pthread_cond_destroy(&crew->has_work);
  pthread_mutex_destroy(&crew->mutex);
  free(crew);
}

bool ht_submit(ht_crew* crew, ht_task* task) {
  if (crew->uncollected == crew->max_uncollected) return false;
  ++crew->uncollected;
  push(&crew->submitted, task);
  return true;
}

void ht_dispatch(ht_crew* crew) {
  const task_list batch = crew->submitted;
  if (batch.count == 0) return;
  crew->submitted = (task_list){0};
  pthread_mutex_lock(&crew->mutex);
  join_lists(&crew->waiting, batch);
  pthread_mutex_unlock(&crew->mutex);
  for (size_t i = 0; i < batch.count && i < crew->member_count; ++i)
    pthread_cond_signal(&crew->has_work);
}

ht_task* ht_collect(ht_crew* crew) {
  pthread_mutex_lock(&crew->mutex);
  const task_list done = crew->done;
  crew->done = (task_list){0};
  pthread_mutex_unlock(&crew->mutex);
  crew->uncollected -= done.count;
  return done.first;
}

size_t ht_count_queued(const ht_crew* crew) {
  return crew->uncollected > crew->member_count ? crew->uncollected - crew->member_count : 0;
}
