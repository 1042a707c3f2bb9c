/* Before glibc 2.34 a process has these only if it links libpthread. A symbol is weak only if every
 * use of it is, so every file of the library is compiled with `-include weak_threads.h`. */
#ifndef HT_WEAK_THREADS_H
#define HT_WEAK_THREADS_H

#pragma weak pthread_attr_setstacksize
#pragma weak pthread_create
#pragma weak pthread_join

#endif
