/* One client's socket. Its requests are read, run and answered one at a time, so a client that
 * sends ahead or reads slowly is held back by TCP, and costs no more memory. */
#ifndef HT_CONNECTION_H
#define HT_CONNECTION_H

#include "crew.h"
#include "http_head.h"

/* What all connections share. The event loop keeps it up to date. */
typedef struct ht_shared {
  ht_service* service;
  ht_rules rules;
  ht_crew* crew;
  double timeout;
  double now; /* in seconds */
  size_t connections;
  bool is_draining;
} ht_shared;

typedef enum ht_phase {
  HT_READING,
  HT_INVITING, /* writing 100 Continue */
  HT_RUNNING,  /* its task is with the crew */
  HT_WRITING,
  HT_LINGERING, /* discarding what still comes: to close now could destroy the last response */
  HT_ENDED
} ht_phase;

typedef struct ht_connection {
  /* The event loop's own. */
  struct ht_connection *previous, *next;
  uint32_t watched_events;

  ht_shared* shared;
  int socket;
  bool is_surplus; /* it is beyond the limit, and gets one answer: its health, or a refusal */
  bool is_last;    /* the response that is being written */
  ht_phase phase;
  double deadline;   /* of the phase */
  double linger_end; /* however much the client still sends */
  double arrival;    /* of the whole request */
  ht_task task;      /* it has the response, whoever made that */
  ht_head head;
  size_t sent_bytes;
  ht_reader reader;
  size_t inbox_start, inbox_end; /* what has been received, and not yet read */
  char inbox[16384];
} ht_connection;

/* It takes over the socket, unless it gives null for want of memory. */
ht_connection* ht_open_connection(ht_shared* shared, int socket, bool is_surplus);
void ht_close_connection(ht_connection* connection);

/* What can happen to a connection. Each goes on as far as it can without waiting. */
void ht_on_socket_ready(ht_connection* connection);
void ht_on_task_done(ht_connection* connection);
void ht_on_deadline(ht_connection* connection);
void ht_on_drain(ht_connection* connection);

#endif
