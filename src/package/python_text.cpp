#include "package/python_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.h"

namespace hardtack {
namespace {

constexpr std::string_view keywords =
    " False None True and as assert async await break class continue def del elif else except"
    " finally for from global if import in is lambda nonlocal not or pass raise return try while"
    " with yield ";

// Of Python 3.9 to 3.15.
constexpr std::string_view standard_modules =
    " abc aifc annotationlib antigravity argparse array ast asynchat asyncio asyncore atexit"
    " audioop base64 bdb binascii binhex bisect builtins bz2 cProfile calendar cgi cgitb chunk"
    " cmath cmd code codecs codeop collections colorsys compileall compression concurrent"
    " configparser contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses"
    " datetime dbm decimal difflib dis distutils doctest email encodings ensurepip enum errno"
    " faulthandler fcntl filecmp fileinput fnmatch formatter fractions ftplib functools gc"
    " genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http"
    " idlelib imaplib imghdr imp importlib inspect io ipaddress itertools json keyword lib2to3"
    " linecache locale logging lzma mailbox mailcap marshal math mimetypes mmap modulefinder"
    " msilib msvcrt multiprocessing netrc nis nntplib nt ntpath nturl2path numbers opcode operator"
    " optparse os ossaudiodev parser pathlib pdb pickle pickletools pipes pkgutil platform"
    " plistlib poplib posix posixpath pprint profile profiling pstats pty pwd py_compile pyclbr"
    " pydoc pydoc_data pyexpat queue quopri random re readline reprlib resource rlcompleter runpy"
    " sched secrets select selectors shelve shlex shutil signal site sitecustomize smtpd smtplib"
    " sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants sre_parse ssl stat"
    " statistics string stringprep struct subprocess sunau symbol symtable sys sysconfig syslog"
    " tabnanny tarfile telnetlib tempfile termios test textwrap this threading time timeit tkinter"
    " token tokenize tomllib trace traceback tracemalloc tty turtle turtledemo types typing"
    " unicodedata unittest urllib usercustomize uu uuid venv warnings wave weakref webbrowser"
    " winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib zoneinfo ";

// pip makes no difference of case in these.
constexpr std::string_view distributions =
    " ML_DTYPES NUMPY ONNXRUNTIME PADDLE PADDLEPADDLE PIP PKG_RESOURCES SETUPTOOLS WHEEL ";

bool is_among(std::string_view words, std::string_view word) {
  return words.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace

std::string python_string_literal(std::string_view text) {
  std::string quoted;
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  // printable()'s escapes are Python's too, but for that of a stray byte: \xff must be \udcff.
  std::string literal = printable(quoted);
  for (std::size_t i = literal.find('\\'); i != std::string::npos; i = literal.find('\\', i + 2)) {
    if (literal[i + 1] == 'x' && literal[i + 2] >= '8') literal.replace(i + 1, 1, "udc");
  }
  return '"' + literal + '"';
}

bool is_python_name(std::string_view text) {
  const auto fits = [](char c) { return is_digit(c) || (c >= 'A' && c <= 'Z') || c == '_'; };
  return !text.empty() && !is_digit(text[0]) && !text.starts_with("__") &&
         std::ranges::all_of(upper_case(text), fits) && !is_among(keywords, text);
}

bool is_taken_in_python(std::string_view name) {
  return is_among(standard_modules, name) || is_among(distributions, upper_case(name));
}

}  // namespace hardtack
