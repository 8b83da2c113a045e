// Calls that kport will not have. A use says why, which "was not declared" does not.
#ifndef __KPORT_REFUSED_H__
#define __KPORT_REFUSED_H__

#define __KPORT_GRAPHICS _Pragma("GCC error \"kport: graphics interop is not supported; copy through host memory\"")
#define cudaGraphicsMapResources(...) __KPORT_GRAPHICS
#define cudaGraphicsUnmapResources(...) __KPORT_GRAPHICS
#define cudaGraphicsUnregisterResource(...) __KPORT_GRAPHICS
#define cudaGraphicsResourceSetMapFlags(...) __KPORT_GRAPHICS
#define cudaGraphicsResourceGetMappedPointer(...) __KPORT_GRAPHICS
#define cudaGraphicsResourceGetMappedMipmappedArray(...) __KPORT_GRAPHICS
#define cudaGraphicsSubResourceGetMappedArray(...) __KPORT_GRAPHICS
#define cudaImportExternalMemory(...) __KPORT_GRAPHICS
#define cudaImportExternalSemaphore(...) __KPORT_GRAPHICS

#define __KPORT_COMPILED _Pragma("GCC error \"kport: PTX and binaries cannot be loaded; put the kernels in a .cu file, and launch them with <<<>>>\"")
#define cuModuleLoad(...) __KPORT_COMPILED
#define cuModuleLoadFatBinary(...) __KPORT_COMPILED
#define cuLibraryLoadData(...) __KPORT_COMPILED
#define cuLibraryLoadFromFile(...) __KPORT_COMPILED
#define cudaLibraryLoadData(...) __KPORT_COMPILED
#define cudaLibraryLoadFromFile(...) __KPORT_COMPILED

#endif
