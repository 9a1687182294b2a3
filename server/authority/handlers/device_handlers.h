// What each call of devices.proto does.
#pragma once

#include "portcullis/v1/devices.pb.h"
#include "server/authority/handlers/handlers.h"

namespace portcullis::handlers {

Plan get_device_key(Context& context, const v1::GetDeviceKeyRequest& request, v1::DeviceKey& response);
Plan register_device(Context& context, const v1::RegisterDeviceRequest& request, v1::Principal& response);
Plan configure_device(Context& context, const v1::DeviceTexts& request, v1::Principal& response);
Plan begin_provisioning(Context& context, const v1::BeginProvisioningRequest& request,
                        v1::BeginProvisioningResponse& response);
Plan finish_provisioning(Context& context, const v1::FinishProvisioningRequest& request, v1::Principal& response);
Plan open_readings(Context& context, const v1::OpenReadingsRequest& request, v1::OpenReadingsResponse& response);
Plan seal_commands(Context& context, const v1::DeviceTexts& request, v1::SealCommandsResponse& response);

}  // namespace portcullis::handlers
