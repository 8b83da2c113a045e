// Texture and surface references: device variables in which the runtime keeps the object that each is bound to.

enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum {
    cudaTextureType1D = 1, cudaTextureType2D, cudaTextureType3D, cudaTextureTypeCubemap = 0x0c, cudaTextureType1DLayered = 0xf1,
    cudaTextureType2DLayered, cudaSurfaceType1D = 1, cudaSurfaceType2D, cudaSurfaceType3D, cudaSurfaceType2DLayered = 0xf2
};

template <class T, int Shape = 1, cudaTextureReadMode Mode = cudaReadModeElementType> struct texture { cudaTextureObject_t __object; };

template <class T, int Shape = 1> struct surface {
    cudaSurfaceObject_t __object;
    __device__ operator cudaSurfaceObject_t() const { return __object; }
};

template <class T, cudaTextureReadMode Mode> __device__ auto __kp_fetched() {
    constexpr int lanes = sizeof(T) / sizeof(__kp_first_lane(T(), 0));
    if constexpr (Mode == cudaReadModeElementType) return T();
    else if constexpr (!__kport_is_class(T)) return float();
    else if constexpr (lanes == 1) return float1();
    else if constexpr (lanes == 2) return float2();
    else return float4();
}

#define __KP_BY_REFERENCE(name)                                                                                    \
    template <class T, int Shape, cudaTextureReadMode Mode, class... At> __device__ auto name(texture<T, Shape, Mode> reference, At... at) { \
        return name<decltype(__kp_fetched<T, Mode>())>(reference.__object, at...);                                 \
    }
__KP_BY_REFERENCE(tex1Dfetch)
__KP_BY_REFERENCE(tex1D)
__KP_BY_REFERENCE(tex2D)
__KP_BY_REFERENCE(tex3D)
__KP_BY_REFERENCE(tex1DLayered)
__KP_BY_REFERENCE(tex2DLayered)
__KP_BY_REFERENCE(texCubemap)
