// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Multiple inheritance, name hiding, base conversions and a statically dispatched base.
// launch: grid=2,1,1 block=64,1,1 shared=0
typedef struct {
    int key;
} Keyed;

typedef struct {
    float weight;
} Weighted;

typedef struct {
    char unused;
} Doubling;

typedef struct {
    Keyed keyed;
    Weighted weighted;
    int bonus;
} Item;

int Keyed_score(const Keyed *self) {
    return self->key * 2;
}

int Item_score(const Item *self) {
    return Keyed_score(&self->keyed) + self->bonus;
}

int Doubling_Item_twice(const Doubling *self) {
    return 2 * Item_score((const Item *)self);
}

static Item Item_new(int n, float w) {
    Item self;
    self.keyed = (Keyed){n};
    self.weighted = (Weighted){w};
    self.bonus = n % 7;
    return self;
}

void decay(Weighted *w) {
    w->weight *= 0.25f;
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    Item item = Item_new(ii[i], fi[i]);
    const Keyed *base = &item.keyed;
    decay(&item.weighted);
    io[i] = Doubling_Item_twice((Doubling *)&item) * 10 + Keyed_score(base);
    fo[i] = item.weighted.weight + sizeof(Item);
}
