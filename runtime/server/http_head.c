#include "http_head.h"

#include <string.h>

static void add(ht_head* head, const char* text) {
  const size_t length = strlen(text);
  if (length > sizeof head->chars - head->length) return;
  memcpy(head->chars + head->length, text, length);
  head->length += length;
}

/* printf would take as long as a tiny model does. */
static void add_number(ht_head* head, size_t number) {
  char digits[24] = "";
  char* first = digits + sizeof digits - 1;
  do {
    *--first = (char)('0' + number % 10);
    number /= 10;
  } while (number > 0);
  add(head, first);
}

static const char* phrase_of(int status) {
  switch (status) {
    case 200: return " OK";
    case 400: return " Bad Request";
    case 401: return " Unauthorized";
    case 404: return " Not Found";
    case 405: return " Method Not Allowed";
    case 408: return " Request Timeout";
    case 413: return " Content Too Large";
    case 414: return " URI Too Long";
    case 415: return " Unsupported Media Type";
    case 417: return " Expectation Failed";
    case 431: return " Request Header Fields Too Large";
    case 503: return " Service Unavailable";
    default: return " Error";
  }
}

static const char* advice_for(int status, const ht_message* request) {
  switch (status) {
    case 401: return "\r\nWWW-Authenticate: Bearer";
    case 405:
      return request->route.miss == HT_NEEDS_POST ? "\r\nAllow: POST" : "\r\nAllow: GET, HEAD";
    case 415: return "\r\nAccept-Encoding: gzip, deflate";
    case 503: return "\r\nRetry-After: 1";
    default: return "";
  }
}

void ht_write_head(ht_head* head, const ht_message* request, const ht_response* response,
                   bool is_last) {
  head->length = 0;
  add(head, "HTTP/1.1 ");
  add_number(head, (size_t)response->status);
  add(head, phrase_of(response->status));
  add(head, "\r\nContent-Length: ");
  add_number(head, response->body_bytes);
  if (response->content_type != NULL) {
    add(head, "\r\nContent-Type: ");
    add(head, response->content_type);
  }
  if (response->json_bytes >= 0) {
    add(head, "\r\nInference-Header-Content-Length: ");
    add_number(head, (size_t)response->json_bytes);
  }
  add(head, advice_for(response->status, request));
  if (is_last) {
    add(head, "\r\nConnection: close");
  } else if (request->is_http_1_0) {
    add(head, "\r\nConnection: keep-alive");
  }
  add(head, "\r\n\r\n");
}

void ht_write_continue(ht_head* head) {
  head->length = 0;
  add(head, "HTTP/1.1 100 Continue\r\n\r\n");
}
