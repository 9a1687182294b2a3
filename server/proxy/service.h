#pragma once

#include "portcullis/v1/proxy.grpc.pb.h"
#include "server/common/rpc_server.h"
#include "server/proxy/feed.h"

namespace portcullis {

// The calls of proxy.proto. Each has a thread to itself, and a quota bounds how many there are.
class ProxyService final : public v1::ProxyService::Service {
 public:
  static constexpr int kMostSubscriptions = 8192;
  static constexpr int kMostOtherCalls = 1024;

  // `broker` is null without NATS.
  ProxyService(Directory& directory, Broker* broker, Evaluator& evaluator, Admission& admission, Metrics& metrics);

  // Why the proxy cannot do its work, or empty. Returns what it was before.
  std::string exchange_problem(std::string problem);

 private:
  using EvaluateStream = grpc::ServerReaderWriter<v1::EvaluateResponse, v1::EvaluateRequest>;

  grpc::Status Evaluate(grpc::ServerContext* context, EvaluateStream* stream) override;
  grpc::Status PutCapsule(grpc::ServerContext* context, grpc::ServerReader<v1::CapsulePiece>* stream,
                          v1::PutCapsuleResponse* response) override;
  grpc::Status Publish(grpc::ServerContext* context, const v1::PublishRequest* request,
                       v1::PublishResponse* response) override;
  grpc::Status Subscribe(grpc::ServerContext* context, FeedStream* stream) override;
  grpc::Status GetProxyStatus(grpc::ServerContext* context, const v1::GetProxyStatusRequest* request,
                              v1::ProxyStatus* response) override;

  void evaluate(grpc::ServerContext& context, EvaluateStream& stream);
  Broker& broker() const;

  Directory& directory_;
  Broker* broker_;
  Evaluations evaluations_;
  Quota upload_memory_{"MiB of capsules", 256, 1024};
  Quota batches_{"batches", 64, kMostOtherCalls / 2};
  Quota subscriptions_{"subscriptions", 1024, kMostSubscriptions};
  Method evaluate_;
  Method put_capsule_;
  Method publish_;
  Method subscribe_;
  Method get_status_;
  prometheus::Counter& published_;
  prometheus::Gauge& subscribed_;
  std::mutex mutex_;
  std::string problem_;
};

}  // namespace portcullis
