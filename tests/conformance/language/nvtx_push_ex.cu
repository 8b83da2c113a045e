// Coloured NVTX ranges and stream names.
#include <nvtx3/nvToolsExt.h>
#include <cstdio>
int main() {
    nvtxEventAttributes_t a = {};
    a.version = NVTX_VERSION;
    a.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    a.colorType = NVTX_COLOR_ARGB;
    a.color = 0xff00ff00;
    a.messageType = NVTX_MESSAGE_TYPE_ASCII;
    a.message.ascii = "step";
    nvtxRangePushEx(&a);
    nvtxRangePop();
    puts("done");
}
