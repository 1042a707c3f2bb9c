/* Stands in for Gramine's libsecret_prov_attest.so, which needs SGX. It reads the same variables
 * and hands over the key in the same way, but asks no server. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As in __init__.py. */
#define KEY "sixteen byte key"
#define KEY_SERVER "localhost:4433"
#define CA "a certificate"

static void check(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "no key: %s\n", what);
  exit(1);
}

static const char* variable(const char* name) {
  const char* value = getenv(name);
  check(value != NULL, name);
  return value;
}

__attribute__((constructor)) static void provision(void) {
  check(strcmp(variable("SECRET_PROVISION_CONSTRUCTOR"), "1") == 0, "not asked for");
  check(strcmp(variable("SECRET_PROVISION_SERVERS"), KEY_SERVER) == 0, "another server");

  char text[256];
  FILE* ca = fopen(variable("SECRET_PROVISION_CA_CHAIN_PATH"), "r");
  check(ca != NULL && fgets(text, sizeof text, ca) != NULL && strcmp(text, CA) == 0, "the CA");
  fclose(ca);

  snprintf(text, sizeof text, "/dev/attestation/keys/%s", variable("SECRET_PROVISION_SET_KEY"));
  FILE* key = fopen(text, "r+");
  check(key != NULL && fputs(KEY, key) >= 0 && fclose(key) == 0, text);
}
