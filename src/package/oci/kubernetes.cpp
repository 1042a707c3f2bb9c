#include "package/oci/kubernetes.h"

#include <fmt/ranges.h>

#include <set>

#include "package/oci/names.h"
#include "support/files.h"
#include "support/rounding.h"

namespace hardtack::oci {
namespace {

// Every name and reference here has been checked, and holds no quote or backslash. They are quoted
// because YAML reads some words, such as `no`, as other things than text.

constexpr std::string_view heading =
    R"(# Written by hardtack, and replaced by the next build. In this folder:
#   skopeo copy --all --preserve-digests oci:{name}.oci docker://{reference}
#   kubectl apply -f {name}{suffix}
)";

// There is no `replicas`, so applying it again does not undo the autoscaler's work.
constexpr std::string_view deployment = R"(apiVersion: apps/v1
kind: Deployment
metadata:
  name: "{label}"
  labels:
    app.kubernetes.io/name: "{label}"
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: "{label}"
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: "{label}"
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "{port}"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {grace}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: kubernetes.io/os
                    operator: In
                    values: [linux]
                  - key: kubernetes.io/arch
                    operator: In
                    values: [{architectures}]
      containers:
        - name: server
{container}
          lifecycle:
            # Requests still arrive until every node has heard that the pod is going.
            preStop:
              sleep:
                seconds: {linger}
---
apiVersion: v1
kind: Service
metadata:
  name: "{label}"
  labels:
    app.kubernetes.io/name: "{label}"
spec:
  selector:
    app.kubernetes.io/name: "{label}"
  ports:
    - name: http
      port: {port}
      targetPort: {port}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: "{label}"
  labels:
    app.kubernetes.io/name: "{label}"
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: "{label}"
  minReplicas: 1
  maxReplicas: {most_replicas}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 70
)";

// KServe may run on Knative, which by default refuses affinity, hooks and most of a pod's settings.
constexpr std::string_view inference_service = R"(apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: "{label}"
  annotations:
    prometheus.kserve.io/port: "{port}"
    prometheus.kserve.io/path: /metrics
spec:
  predictor:
    minReplicas: 1
    maxReplicas: {most_replicas}
    automountServiceAccountToken: false
    containers:
      - name: kserve-container
{container}
        env:
          - name: PROTOCOL
            value: v2
)";

constexpr std::string_view container = R"(image: "{reference}@{digest}"
args: ["--workers", "1", "--max-body", "{max_body}", "--drain", "{drain}"]
ports:
  - containerPort: {port}
resources:
  requests:
    cpu: "1"
    memory: {request}
  {limits}
startupProbe:
  httpGet:
    path: /v2/health/ready
    port: {port}
  periodSeconds: 1
  failureThreshold: 60
readinessProbe:
  httpGet:
    path: /v2/health/ready
    port: {port}
  periodSeconds: 5
  timeoutSeconds: 2
livenessProbe:
  httpGet:
    path: /v2/health/live
    port: {port}
  periodSeconds: 10
  timeoutSeconds: 5
securityContext:
  runAsNonRoot: true
  runAsUser: {user}
  runAsGroup: {user}
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities:
    drop: [ALL]
  seccompProfile:
    type: RuntimeDefault)";

constexpr int most_replicas = 10;
// A pod that is told to go serves on for a while, then drains, and is killed only after both.
constexpr int linger_seconds = 5;
constexpr int drain_seconds = 20;
constexpr int grace_seconds = linger_seconds + drain_seconds + 5;

std::string mebibytes(std::int64_t bytes) { return fmt::format("{}Mi", divide_up(bytes, 1 << 20)); }

std::string indented(std::string_view text, std::size_t columns) {
  const std::string margin(columns, ' ');
  std::string result = margin;
  for (const char c : text) result += c == '\n' ? c + margin : std::string(1, c);
  return result;
}

std::string container_yaml(const Workload& workload) {
  const Resources& resources = workload.resources;
  const std::string limits = resources.most_memory
                                 ? "limits:\n    memory: " + mebibytes(*resources.most_memory)
                                 : "# There is no limit, since some size has no bound: see --dim.";
  return fmt::format(
      container, fmt::arg("reference", workload.reference), fmt::arg("digest", workload.digest),
      fmt::arg("max_body", resources.max_body), fmt::arg("drain", drain_seconds),
      fmt::arg("port", server_port), fmt::arg("user", server_user),
      fmt::arg("request", mebibytes(resources.usual_memory)), fmt::arg("limits", limits));
}

std::string deployment_yaml(const Workload& workload) {
  std::set<std::string_view> architectures;
  for (const ImagePlatform& platform : workload.platforms)
    architectures.insert(platform.architecture);
  return fmt::format(deployment, fmt::arg("label", dns_label(workload.name)),
                     fmt::arg("port", server_port), fmt::arg("grace", grace_seconds),
                     fmt::arg("architectures", fmt::to_string(fmt::join(architectures, ", "))),
                     fmt::arg("container", indented(container_yaml(workload), 10)),
                     fmt::arg("linger", linger_seconds), fmt::arg("most_replicas", most_replicas));
}

std::string inference_service_yaml(const Workload& workload) {
  return fmt::format(inference_service, fmt::arg("label", dns_label(workload.name)),
                     fmt::arg("port", server_port), fmt::arg("most_replicas", most_replicas),
                     fmt::arg("container", indented(container_yaml(workload), 8)));
}

}  // namespace

void write_cluster_files(const Workload& workload, const std::filesystem::path& folder) {
  const auto write = [&](const char* suffix, const std::string& objects) {
    const std::string comment =
        fmt::format(heading, fmt::arg("name", workload.name),
                    fmt::arg("reference", workload.reference), fmt::arg("suffix", suffix));
    write_file(folder / (workload.name + suffix), comment + objects);
  };
  write(kubernetes_suffix, deployment_yaml(workload));
  write(kserve_suffix, inference_service_yaml(workload));
}

}  // namespace hardtack::oci
