// SoftHSM, made to behave as some hardware does. It refuses a GCM nonce that is not all zeros and writes its own over
// it, and notes each attempt to log in, in the file `logins`.
#include <dlfcn.h>
#include <fcntl.h>
#include <p11-kit/pkcs11.h>
#include <sys/random.h>
#include <unistd.h>

#include <algorithm>

namespace {

CK_FUNCTION_LIST* soft_hsm = nullptr;

CK_RV log_in(CK_SESSION_HANDLE session, CK_USER_TYPE user, CK_BYTE* pin, CK_ULONG length) {
  const int file = open("logins", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  const bool noted = write(file, "x", 1) == 1;
  close(file);
  return noted ? soft_hsm->C_Login(session, user, pin, length) : CKR_GENERAL_ERROR;
}

CK_RV start_encrypting(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
  const auto& gcm = *static_cast<CK_GCM_PARAMS*>(mechanism->pParameter);
  if (std::any_of(gcm.pIv, gcm.pIv + gcm.ulIvLen, [](CK_BYTE byte) { return byte != 0; }))
    return CKR_MECHANISM_PARAM_INVALID;
  if (getrandom(gcm.pIv, gcm.ulIvLen, 0) < 0) return CKR_GENERAL_ERROR;
  return soft_hsm->C_EncryptInit(session, mechanism, key);
}

}  // namespace

extern "C" CK_RV C_GetFunctionList(CK_FUNCTION_LIST** list) {  // NOLINT(readability-*): as PKCS#11 names it
  static CK_FUNCTION_LIST own;
  void* library = dlopen("/usr/lib/softhsm/libsofthsm2.so", RTLD_NOW);
  if (library == nullptr) return CKR_GENERAL_ERROR;
  reinterpret_cast<CK_C_GetFunctionList>(dlsym(library, "C_GetFunctionList"))(&soft_hsm);
  own = *soft_hsm;
  own.C_Login = log_in;
  own.C_EncryptInit = start_encrypting;
  *list = &own;
  return CKR_OK;
}
