// A cell's own network, in registers. Each feature goes into the first layer as it is made, so that none has to be kept.
//
// Layout   weights  for each layer: the bias, then each input's column, in blocks of four outputs
// Defines  FIRST_BLOCKS, MOST_BLOCKS (the outputs of the first layer, and of the widest)

STRUCT(Layer, real4 blocks[MOST_BLOCKS];);

#define Inputs Layer
#define INPUTS_PARAMETERS PARAMETERS
#define INPUTS_ARGUMENTS ARGUMENTS
#define START_INPUTS EACH(b, FIRST_BLOCKS) inputs.blocks[b] = weight_at(b);
#define PUT(channel, value) \
    EACH(b, FIRST_BLOCKS) inputs.blocks[b] += (value) * weight_at(((channel) + 1) * FIRST_BLOCKS + b)

// For cell_layer.cl.
#define TAKE(i) \
    EACH(b, BLOCKS) to.blocks[b] += part(from.blocks[i / 4], i % 4) * weight_at(WEIGHTS_AT + (i + 1) * BLOCKS + b);
