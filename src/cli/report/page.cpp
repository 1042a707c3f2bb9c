#include "cli/report/page.h"

#include <nlohmann/json.hpp>
#include <set>

#include "cli/report/report.h"
#include "support/runtime_files.h"
#include "support/text.h"

namespace hardtack::cli {
namespace {

using Json = nlohmann::ordered_json;

/// A graph's items are the model's inputs, then its nodes, then the outputs. Each lists by number
/// the earlier items that it reads.
Json sources_json(const Wiring& wiring, const Model& model) {
  Json items = Json::array();
  const auto add = [&](const Sources& sources) {
    Json numbers = sources.inputs;
    for (const int node : sources.nodes) numbers.push_back(std::ssize(model.inputs) + node);
    items.push_back(std::move(numbers));
  };
  for (std::size_t i = 0; i < model.inputs.size(); ++i) add({});
  for (const Sources& sources : wiring.nodes) add(sources);
  for (std::size_t i = 0; i < model.outputs.size(); ++i)
    add(i < wiring.outputs.size() ? wiring.outputs[i] : Sources{});
  return items;
}

/// Sizes as numbers, since formulas are too long to draw.
std::string typical_type(const TensorType& type) { return to_string(type.typical()); }

Json ports_json(const std::vector<Port>& ports, const Values& values) {
  Json items = Json::array();
  for (std::size_t i = 0; i < ports.size(); ++i)
    items.push_back({{"name", ports[i].name}, {"result", typical_type(values[i].type())}});
  return items;
}

Json operators_json(const OperatorGraph& graph) {
  Json items = Json::array();
  for (const auto& [source, result] : graph.operators) {
    items.push_back(
        {{"name", source.name}, {"kind", source.op_type}, {"result", typical_type(result)}});
  }
  return items;
}

/// What the page needs of each step, beyond what `inspect --json` says.
Json steps_json(const Page& page) {
  Json items = Json::array();
  for (const StepReport& step : page.inspection.report.steps) {
    std::set<int> operators;
    for (const auto& source : step.origin) {
      const auto found = page.operators.positions.find(source.get());
      if (found != page.operators.positions.end()) operators.insert(found->second);
    }
    items.push_back({{"operators", operators},
                     {"result", typical_type(step.result)},
                     {"result_bytes", step.result.bytes().typical()},
                     {"weights_bytes", page.dataflow.weights_bytes.at(items.size())}});
  }
  return items;
}

Json workspace_json(const Dataflow& dataflow) {
  Json buffers = Json::array();
  for (const Tenancy& buffer : dataflow.buffers) {
    buffers.push_back({{"first", buffer.first_step},
                       {"last", buffer.last_step},
                       {"offset", buffer.offset},
                       {"bytes", buffer.bytes}});
  }
  return {{"planned_bytes", dataflow.planned_bytes},
          {"scratch_bytes", dataflow.scratch_bytes},
          {"heap_bytes", dataflow.heap_bytes},
          {"buffers", std::move(buffers)}};
}

Json fit_json(const Fit& fit) {
  const bool is_microcontroller = fit.target.architecture.platform == Platform::bare_metal;
  Json json = {{"name", fit.target.name},
               {"cpu", fit.target.cpu},
               {"precision", to_string(fit.precision)},
               {"is_microcontroller", is_microcontroller},
               {"fits", !fit.refusal}};
  if (fit.refusal) {
    json["refusal"] = fit.refusal->what();
    json["hint"] = fit.refusal->hint();
  }
  if (const std::optional<Footprint>& needs = fit.footprint) {
    json["weights_bytes"] = needs->weights;
    json["run_bytes"] = needs->typical.total();
    if (is_microcontroller) {
      json["flash_bytes"] = needs->flash();
      json["ram_bytes"] = needs->ram();
    }
  }
  return json;
}

Json page_json(const Page& page) {
  const Model& model = page.model;
  Json fits = Json::array();
  for (const Fit& fit : page.fits) fits.push_back(fit_json(fit));
  return {{"hardtack", HARDTACK_VERSION},
          {"inspection", Json::parse(as_json(page.inspection))},
          {"benchmark", page.benchmark ? Json::parse(as_json(*page.benchmark)) : Json()},
          {"why_untimed", page.why_untimed},
          {"inputs", ports_json(model.inputs, model.graph.inputs())},
          {"outputs", ports_json(model.outputs, model.graph.outputs())},
          {"operators", operators_json(page.operators)},
          {"operator_sources", sources_json(page.operators.wiring, model)},
          {"steps", steps_json(page)},
          {"step_sources", sources_json(page.dataflow.wiring, model)},
          {"workspace", workspace_json(page.dataflow)},
          {"targets", std::move(fits)}};
}

/// Only a "<" can end a script element or change how it is read, and in JSON that is always inside
/// a string, where it may be escaped.
std::string script_text(const Json& json) {
  std::string text;
  for (const char c : json.dump(-1, ' ', true, Json::error_handler_t::replace)) {
    if (c == '<') {
      text += "\\u003c";
    } else {
      text += c;
    }
  }
  return text;
}

/// The file whose name a line of the page has in its last quotes.
std::string_view linked_file(const std::string& line) {
  const std::vector<std::string> pieces = split(line, '"');
  return runtime_file("page/" + pieces.at(pieces.size() - 2));
}

}  // namespace

std::string as_html(const Page& page) {
  std::string html;
  for (const std::string& line : split(runtime_file("page/page.html"), '\n')) {
    if (line.starts_with("<link rel=\"stylesheet\"")) {
      html += fmt::format("<style>\n{}</style>\n", linked_file(line));
    } else if (line.starts_with("<script src=")) {
      html += fmt::format("<script>\n{}</script>\n", linked_file(line));
    } else if (line.starts_with("<script id=\"data\"")) {
      html += line.substr(0, line.find('>') + 1) + script_text(page_json(page)) + "</script>\n";
    } else if (!line.empty()) {
      html += line + "\n";
    }
  }
  return html;
}

}  // namespace hardtack::cli
