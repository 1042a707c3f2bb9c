#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "import/paddle/location.h"
#include "import/paddle/program.h"
#include "ir/tensor.h"
#include "support/files.h"

namespace hardtack::paddle {

/// The files that hold a program's parameters, in the order of those.
std::vector<std::filesystem::path> parameter_files(const Location& location,
                                                   const Program& program);

/// A program's weights. Their records have no names, so all that shows them to be this program's is
/// that every type and shape fits, to the last byte. Throws UserError if not, or if those in use
/// pass the limit. It reads only their headers.
class Parameters {
 public:
  Parameters(const Location& location, const Program& program);

  const std::vector<MappedFile>& files() const { return files_; }
  Tensor read(const std::string& name) const;

 private:
  struct Record {
    DType dtype = DType::f32;
    Extents extents;
    std::string_view bytes;
    std::size_t file = 0;
  };

  /// Adds the record at the start of `rest`, which is in the last file, and moves past it.
  void add_record(const std::string& name, const RecordedType* expected, std::string_view& rest);

  std::vector<MappedFile> files_;
  std::map<std::string, Record> records_;
};

}  // namespace hardtack::paddle
