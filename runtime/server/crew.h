/* The threads that run models. Tasks go to them and come back in batches, so that under load many
 * requests share one wake-up. Only the event loop calls these functions. */
#ifndef HT_CREW_H
#define HT_CREW_H

#include "bell.h"
#include "http_reader.h"
#include "settings.h"

typedef struct ht_crew ht_crew;

/* From its submission until it is collected, a task and its message are the crew's. */
typedef struct ht_task {
  struct ht_task* next;
  void* owner;
  ht_message* message;
  ht_response response;
  size_t held_bytes; /* of the response, in the budget */
} ht_task;

/* It rings the bell when there are tasks to collect. Gives null on failure. */
ht_crew* ht_start_crew(ht_service* service, const ht_rules* rules, const ht_settings* settings,
                       const ht_bell* bell, ht_failure* failure);
/* All tasks must have been collected. Accepts null. */
void ht_stop_crew(ht_crew* crew);

/* False if the queue is full. The workers see the task after the next ht_dispatch(). */
bool ht_submit(ht_crew* crew, ht_task* task);
void ht_dispatch(ht_crew* crew);

/* The list of the tasks that are done. */
ht_task* ht_collect(ht_crew* crew);

/* How many tasks wait for a worker. */
size_t ht_count_queued(const ht_crew* crew);

#endif
